package githubsim

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gorilla/mux"
)

const (
	apiRoot        = "/api/v3"
	maxRequestSize = 64 << 20
	byID           = "-" // stands for the owner when /repositories/ID is routed as /repos/-/ID
)

// call is one API request. Its handler runs under the Sim's lock, and returns a value that shares nothing mutable.
type call struct {
	*Sim
	req    *http.Request
	vars   map[string]string
	query  url.Values
	body   []byte
	token  *token // nil when the App calls as itself
	repo   *repo
	status int
	header http.Header
	after  []func() // run outside the lock, before the answer
	billed bool
}

// raw is an answer that is not JSON.
type raw struct{ mediaType, content string }

// ServeHTTP serves the API, the pages and git.
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.admit() {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	}
	defer s.tasks.Done()
	if rest, ok := strings.CutPrefix(r.URL.Path, apiRoot+"/repositories/"); ok {
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = apiRoot+"/repos/"+byID+"/"+rest, ""
	}
	s.router.ServeHTTP(w, r)
}

// admit makes Close wait for a request, unless it is too late.
func (s *Sim) admit() bool {
	defer s.lock()()
	if s.life.Err() != nil {
		return false
	}
	s.tasks.Add(1)
	return true
}

func (s *Sim) serveAPI(rt route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestSize))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		c := &call{Sim: s, req: r, vars: mux.Vars(r), query: r.URL.Query(), body: body, status: rt.status, header: w.Header()}
		logged := Call{Method: r.Method, Path: c.path(), Query: r.URL.RawQuery, Write: c.writes()}
		answer := c.encode(s.takeFault(logged).around(r.Context(), w, func() (any, error) {
			result, err := c.run(rt)
			for _, f := range c.after {
				f()
			}
			return result, err
		}))
		c.record(logged)
		if c.status == Disconnect {
			panic(http.ErrAbortHandler) // net/http's way to drop a connection
		}
		w.WriteHeader(c.status)
		_, _ = w.Write(answer) // a caller that left is its own concern
	}
}

// path is what faults and the call log see: no API root, and the repository by name.
func (c *call) path() string {
	path := strings.TrimPrefix(strings.TrimPrefix(c.req.URL.Path, apiRoot), "/api")
	if c.vars["owner"] == byID {
		defer c.lock()()
		if r := c.repos[c.number("repo")]; r != nil {
			return strings.Replace(path, byID+"/"+c.vars["repo"], r.fullName(), 1)
		}
	}
	return path
}

// writes tells content-creating calls from the rest.
func (c *call) writes() bool {
	if c.req.URL.Path == "/api/graphql" {
		return strings.Contains(string(c.body), "mutation")
	}
	return c.req.Method != http.MethodGet && c.vars["repo"] != ""
}

func (c *call) run(rt route) (any, error) {
	defer c.lock()()
	var err error
	switch rt.need {
	case nobody:
	case theApp:
		err = c.checkJWT(credential(c.req))
	default:
		if c.token, err = c.authenticate(credential(c.req)); err == nil {
			err = c.checkLimits()
		}
	}
	if err == nil && c.vars["repo"] != "" {
		err = c.findRepo(rt.need)
	}
	if err != nil {
		return nil, err
	}
	return rt.handle(c)
}

func (c *call) findRepo(need string) error {
	name := c.vars["owner"] + "/" + c.vars["repo"]
	if c.repo = c.names[strings.ToLower(name)]; c.vars["owner"] == byID {
		c.repo = c.repos[c.number("repo")]
	}
	if c.repo == nil {
		return errNotFound
	}
	if c.token != nil {
		if err := c.token.permits(c.repo, need); err != nil {
			return err
		}
	}
	if c.vars["owner"] == byID || strings.EqualFold(name, c.repo.fullName()) {
		return nil
	}
	status := http.StatusTemporaryRedirect
	if c.req.Method == http.MethodGet {
		status = http.StatusMovedPermanently
	}
	target := strings.Replace(c.req.URL.RequestURI(), "/repos/"+name, fmt.Sprint("/repositories/", c.repo.id), 1)
	return refuse(status, "Moved Permanently").with("Location", c.url+target)
}

// encode settles the status and headers, and returns the body.
func (c *call) encode(result any, err error) []byte {
	if err != nil {
		r := asRefusal(err)
		c.status, result = r.status, r
		maps.Copy(c.header, r.header)
	}
	var body []byte
	switch v := result.(type) {
	case raw:
		body = []byte(v.content)
		c.header.Set("Content-Type", v.mediaType)
	default:
		if body, err = json.Marshal(result); err != nil {
			return c.encode(nil, err)
		}
		c.header.Set("Content-Type", "application/json; charset=utf-8")
	}
	if c.req.Method == http.MethodGet && c.status == http.StatusOK {
		tag := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
		c.header.Set("ETag", "W/"+tag)
		if strings.Contains(c.req.Header.Get("If-None-Match"), tag) {
			c.status, body = http.StatusNotModified, nil
		}
	}
	return body
}

func (c *call) decode(into any) error {
	if len(c.body) == 0 {
		return nil
	}
	if !json.Valid(c.body) {
		return refuse(400, "Problems parsing JSON")
	}
	if err := json.Unmarshal(c.body, into); err != nil {
		return refuse(422, "Invalid request.\n\n%v", err)
	}
	return nil
}

// number is a path parameter; one that does not parse is 0, which names nothing.
func (c *call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.vars[name], 10, 64)
	return n
}

// accepts reports whether the call asks for a media type such as "diff" or "raw".
func (c *call) accepts(format string) bool {
	return strings.Contains(c.req.Header.Get("Accept"), "."+format)
}
