// Package web is the console: pages made on the server, which work without JavaScript and ask no other host for
// anything.
//
// It decides nothing about threads or access. It asks the use cases as the one who is signed in, and its templates lay
// out what they answer. Each page reads a bounded number of records, however many the store holds. Other people's text
// is escaped or sanitised, and the content security policy would stop a script that got past that.
package web

import (
	"context"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/conclave/conclave/internal/api"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/scoreboard"
	"github.com/conclave/conclave/internal/signin"
	"github.com/conclave/conclave/thread"
)

const (
	maxFormBytes = 256 << 10
	formTimeout  = 30 * time.Second

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Console is safe for concurrent use.
type Console struct {
	*api.API // for its use cases, its throttle and its settings

	scores   *scoreboard.Service
	sessions *signin.Service
	oauth    *github.SignIn // nil if only tokens sign in
	files    *fileCache

	filePatience time.Duration

	base      string // the public address's path, which a proxy takes off
	secure    bool
	origins   *http.CrossOriginProtection
	templates map[string]func() (*template.Template, error)
}

// New makes a Console on the same parts as the API. Without a client id, nobody signs in with GitHub.
func New(calls *api.API, scores *scoreboard.Service, clientID, clientSecret string) (*Console, error) {
	public, err := url.Parse(calls.PublicURL)
	if err != nil {
		return nil, fmt.Errorf("read the public address: %w", err)
	}
	c := &Console{
		API: calls, scores: scores, sessions: signin.New(calls.Store, calls.Roster, calls.GitHub), files: newFileCache(),
		base: public.Path, secure: public.Scheme == "https", origins: http.NewCrossOriginProtection(), filePatience: filePatience,
	}
	if clientID != "" {
		c.oauth = calls.GitHub.SignIn(clientID, clientSecret, calls.PublicURL+"/auth/callback")
	}
	if err := c.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host); err != nil { // a proxy may change Host
		return nil, fmt.Errorf("trust the public address: %w", err)
	}
	return c, c.findTemplates()
}

// Mount adds the console's routes, after the API's. A browser that strays gets a page, anybody else the API's answer.
func (c *Console) Mount(router *mux.Router) {
	get := func(path string, h handler) { router.Handle(path, c.serve(h)).Methods(http.MethodGet, http.MethodHead) }
	post := func(path string, h handler) { router.Handle(path, c.serve(h)).Methods(http.MethodPost) }
	get("/", c.signedIn(c.threadsPage))
	get("/threads", c.signedIn(c.threadsPage))
	get("/threads/{id}", c.signedIn(c.threadPage))
	post("/threads/{id}/findings/{fid}/dismiss", c.signedIn(c.dismiss))
	post("/threads/{id}/override", c.signedIn(c.override))
	post("/threads/{id}/review", c.signedIn(c.review))
	get("/hunts", c.signedIn(c.huntsPage))
	post("/findings/{id}/release", c.signedIn(c.releaseFinding))
	post("/findings/{id}/retry", c.signedIn(c.retryFinding))
	post("/findings/{id}/dismiss", c.signedIn(c.dismissFinding))
	get("/harnesses", c.signedIn(c.harnessesPage))
	post("/harnesses/{slug}/revoke", c.signedIn(c.revoke))
	post("/invites", c.signedIn(c.invite))
	post("/halts", c.signedIn(c.halt))
	post("/halts/{id}/resume", c.signedIn(c.resume))
	get("/live", c.live)
	get("/auth", c.signInPage)
	get("/auth/github", c.goToGitHub)
	get("/auth/callback", c.throttled(c.backFromGitHub))
	get("/auth/link", c.throttled(c.signInByLink))
	post("/auth/token", c.throttled(c.signInByToken))
	post("/auth/out", c.signOut)
	get("/static/{file}", serveStatic)

	forPrograms := router.NotFoundHandler
	forPeople := c.serve(func(*visit) error { return thread.Refuse(thread.NotFound, "there is no page at this address") })
	router.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept"), "text/html") && !strings.HasPrefix(r.URL.Path, "/v1/") {
			forPeople.ServeHTTP(w, r)
		} else {
			forPrograms.ServeHTTP(w, r)
		}
	})
}

// visit is one request.
type visit struct {
	*http.Request
	w      http.ResponseWriter
	viewer *signin.Viewer // set by signedIn
}

func (v *visit) pathPart(name string) string { return mux.Vars(v.Request)[name] }

func (v *visit) field(name string) string { return strings.TrimSpace(v.Form.Get(name)) }

// handler answers a visit, or returns an error and has written nothing.
type handler func(*visit) error

func (c *Console) serve(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		v := &visit{Request: r, w: w}
		err := c.readForm(v)
		if err == nil {
			err = h(v)
		}
		if err != nil {
			c.fail(v, err)
		}
	})
}

func (c *Console) readForm(v *visit) error {
	if c.origins.Check(v.Request) != nil {
		return thread.Refuse(thread.Forbidden, "this form was sent from another site; open the console and try there")
	}
	if v.Method == http.MethodPost {
		control := http.NewResponseController(v.w)
		_ = control.SetReadDeadline(time.Now().Add(formTimeout))
		v.Body = http.MaxBytesReader(v.w, v.Body, maxFormBytes)
	}
	if v.ParseForm() != nil {
		return thread.Refuse(thread.Invalid, "the address or the form is malformed, or over %d KB", maxFormBytes>>10)
	}
	return nil
}

// redirect leads to a path of the console.
func (c *Console) redirect(v *visit, path string) error {
	http.Redirect(v.w, v.Request, c.base+path, http.StatusSeeOther) //nolint:gosec // see localPath
	return nil
}

// report logs what a page keeps from its reader.
func (c *Console) report(ctx context.Context, path string, err error) {
	if thread.CodeOf(err) != "" || ctx.Err() != nil {
		return
	}
	level := slog.LevelError
	if api.Explain(err).Code == thread.Unavailable {
		level = slog.LevelWarn
	}
	c.Log.Log(ctx, level, "a page failed", "path", path, "error", err)
}
