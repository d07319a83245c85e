package api_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/gorilla/mux"

	"github.com/conclave/conclave/internal/api"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	admin    = testbed.AdminToken
	approval = `{"stance": "independent", "verdict": "approve"}`
)

// document is the OpenAPI document, as a tool of somebody else's reads it.
var document = sync.OnceValues(func() (routers.Router, error) {
	router, w := mux.NewRouter(), httptest.NewRecorder()
	api.New(api.Deps{}).Mount(router)
	router.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	loader := openapi3.NewLoader()
	doc, err := loader.LoadFromData(w.Body.Bytes())
	if err == nil {
		err = doc.Validate(loader.Context)
	}
	if err != nil {
		return nil, err
	}
	return gorillamux.NewRouter(doc)
})

// rig calls a server over plain HTTP, and holds every answer against the OpenAPI document.
type rig struct {
	*testbed.Bed
	t *testing.T
}

func start(t *testing.T, options testbed.Options) rig {
	t.Helper()
	t.Parallel()
	return rig{testbed.Start(t, options), t}
}

func onBothStores(t *testing.T, test func(t *testing.T, r rig)) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) { test(t, rig{b, t}) })
}

type answer struct {
	status int
	header http.Header
	body   []byte
	wire.Problem
}

// do makes a call such as "POST /v1/threads". The body is JSON text, or a value to encode.
func (r rig) do(token, call string, body any) answer {
	r.t.Helper()
	text, ok := body.(string)
	if !ok && body != nil {
		encoded, _ := json.Marshal(body)
		text = string(encoded)
	}
	method, path, _ := strings.Cut(call, " ")
	req, _ := http.NewRequestWithContext(r.t.Context(), method, r.URL+path, strings.NewReader(text))
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return r.send(req)
}

func (r rig) send(req *http.Request) answer {
	r.t.Helper()
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		r.t.Errorf("%s %s: %v", req.Method, req.URL.Path, err)
		return answer{}
	}
	defer resp.Body.Close()
	a := answer{status: resp.StatusCode, header: resp.Header}
	a.body, _ = io.ReadAll(resp.Body)
	if a.status >= 400 {
		err := json.Unmarshal(a.body, &a.Problem)
		if err != nil || a.header.Get("Content-Type") != "application/problem+json" || a.Status != a.status || a.Detail == "" {
			r.t.Errorf("%s %s: %d %s is no problem", req.Method, req.URL.Path, a.status, a.body)
		}
	}
	r.checkDocumented(req, a)
	return a
}

func (r rig) checkDocumented(req *http.Request, a answer) {
	r.t.Helper()
	router, err := document()
	if err != nil {
		r.t.Errorf("the OpenAPI document: %v", err)
		return
	}
	route, _, err := router.FindRoute(req)
	if err != nil {
		if a.status < 400 && strings.HasPrefix(req.URL.Path, "/v1") {
			r.t.Errorf("%s %s is not documented", req.Method, req.URL.Path)
		}
		return
	}
	documented := route.Operation.Responses.Status(a.status)
	if a.status >= 400 {
		documented = route.Operation.Responses.Default()
	}
	if documented == nil || len(a.body) > 0 && documented.Value.Content[a.header.Get("Content-Type")] == nil {
		r.t.Errorf("%s: %d as %s is not documented", route.Path, a.status, a.header.Get("Content-Type"))
		return
	}
	if media := documented.Value.Content[a.header.Get("Content-Type")]; media != nil && media.Schema != nil {
		var value any
		_ = json.Unmarshal(a.body, &value)
		if err := media.Schema.Value.VisitJSON(value); err != nil {
			r.t.Errorf("%s: the answer does not fit its schema: %.600v", route.Path, err)
		}
	}
}

// ok is do for a call that must end in that status.
func ok[T any](r rig, status int, token, call string, body any) (out T) {
	r.t.Helper()
	a := r.do(token, call, body)
	if a.status != status {
		r.t.Fatalf("%s: got %d %.300s, want %d", call, a.status, a.body, status)
	}
	if len(a.body) > 0 {
		simtest.OK(r.t, json.NewDecoder(bytes.NewReader(a.body)).Decode(&out))
	}
	return out
}

// refusal is a call that must be refused, with a detail that has some words in it.
type refusal struct {
	token, call string
	body        any
	status      int
	code        thread.Code
	says        string
}

// refuses makes each call, and sees that together they change no record.
func (r rig) refuses(refusals ...refusal) {
	r.t.Helper()
	r.Settle()
	before := r.records()
	for _, want := range refusals {
		if a := r.do(want.token, want.call, want.body); a.status != want.status || a.Code != want.code || !strings.Contains(a.Detail, want.says) {
			r.t.Errorf("%.100s: got %d %.300s, want %d %s %q", want.call, a.status, a.body, want.status, want.code, want.says)
		}
	}
	r.unchangedSince(before)
}

// records is all that is stored, but for when harnesses were last seen and the scores, which a timer writes.
func (r rig) records() map[string]string {
	records := storetest.Dump(r.t, r.Store).Records
	maps.DeleteFunc(records, func(key, _ string) bool {
		return strings.HasPrefix(key, "roster/seen/") || strings.Contains(key, "score")
	})
	return records
}

func (r rig) unchangedSince(before map[string]string) {
	r.t.Helper()
	if after := r.records(); !maps.Equal(before, after) {
		maps.DeleteFunc(after, func(key, value string) bool { return before[key] == value })
		r.t.Errorf("these records were written: %v", slices.Sorted(maps.Keys(after)))
	}
}

// open opens a pull request, and returns its thread's path.
func (r rig) open() string { return threadPath(testbed.ThreadID(r.Open())) }

func threadPath(id string) string { return "/v1/threads/" + id }

// claim returns the path of the turn that it takes.
func (r rig) claim(h *testbed.Harness, path string) string {
	r.t.Helper()
	return "/v1/turns/" + ok[wire.Turn](r, 200, h.Token, "POST "+path+"/claim", nil).ID
}

func (r rig) review(h *testbed.Harness, path string, submission any) *wire.Thread {
	r.t.Helper()
	return ok[wire.Submitted](r, 200, h.Token, "POST "+r.claim(h, path)+"/submit", submission).Thread
}

func (r rig) thread(path string) *wire.Thread {
	r.t.Helper()
	return ok[*wire.Thread](r, 200, admin, "GET "+path, nil)
}

func (r rig) as(slug string, roles ...thread.Role) *testbed.Harness {
	r.t.Helper()
	return r.Join(slug, thread.Grant{Roles: roles})
}

// together runs calls at once, and returns their answers in order.
func together(calls ...func() answer) []answer {
	answers, gun := make([]answer, len(calls)), make(chan struct{})
	var racers sync.WaitGroup
	for i, call := range calls {
		racers.Go(func() { <-gun; answers[i] = call() })
	}
	close(gun)
	racers.Wait()
	return answers
}

func (r rig) later(token, call string, body any) func() answer {
	return func() answer { return r.do(token, call, body) }
}

var bug = testbed.Object(testbed.Bug("Divides by zero", testbed.CartPath, 4))
