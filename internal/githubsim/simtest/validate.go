package simtest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/conclave/conclave/internal/samples"
)

var description = sync.OnceValues(func() (routers.Router, error) {
	doc, err := openapi3.NewLoader().LoadFromFile(filepath.Join(samples.Dir(), "openapi", "github-rest.json"))
	if err != nil {
		return nil, fmt.Errorf("loading GitHub's API description: %w", err)
	}
	doc.Servers = nil
	return gorillamux.NewRouter(doc)
})

var (
	// byID is where a renamed repository redirects to. The description lists its operations under the name only.
	byID = regexp.MustCompile(`^/repositories/\d+`)
	// multiSegment finds the parameters that may hold slashes, which the router needs escaped.
	multiSegment = regexp.MustCompile(`^(/repos/[^/]+/[^/]+/(?:contents|compare|branches|rules/branches|commits|git/(?:ref|refs|matching-refs|trees))/)(.+?)(/(?:check-runs|check-suites|status|statuses|pulls))?$`)
)

func validating(tb testing.TB) func(http.Handler) http.Handler {
	router, err := description() // now, since it takes seconds that no call's time limit allows for
	OK(tb, err)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if path, isREST := strings.CutPrefix(r.URL.EscapedPath(), "/api/v3"); isREST {
				body, err := io.ReadAll(r.Body)
				if err != nil { // the caller went away
					http.Error(w, err.Error(), http.StatusBadRequest)
					return
				}
				r.Body = io.NopCloser(bytes.NewReader(body))
				if err := validate(router, r, path, body); err != nil {
					tb.Errorf("GitHub's API description does not allow %s %s: %.1000s", r.Method, r.URL, err)
				}
			}
			next.ServeHTTP(w, r)
		})
	}
}

func validate(router routers.Router, original *http.Request, path string, body []byte) (err error) {
	path = byID.ReplaceAllString(path, "/repos/owner/name")
	if m := multiSegment.FindStringSubmatch(path); m != nil {
		if !strings.HasSuffix(m[1], "/commits/") {
			m[2], m[3] = m[2]+m[3], ""
		}
		path = m[1] + strings.ReplaceAll(m[2], "/", "%2F") + m[3]
	}
	r := original.Clone(original.Context())
	if r.URL, err = url.Parse(path + "?" + original.URL.RawQuery); err != nil {
		return err
	}
	if string(bytes.TrimSpace(body)) == "null" { // ghinstallation asks for a token with this, and GitHub takes it as no body
		body = nil
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	route, params, err := router.FindRoute(r)
	if err != nil {
		return err
	}
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: r, PathParams: params, Route: route, Options: &openapi3filter.Options{SkipSettingDefaults: true},
	})
}
