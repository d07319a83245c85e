package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/api"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/signin"
	"github.com/conclave/conclave/thread"
)

//go:embed templates static
var embedded embed.FS

// page is what the layout gets.
type page struct {
	template string
	status   int

	Title string
	Tab   string
	Live  string // what it follows in the feed: a thread's id, "threads", "hunts" or "all"
	View  any

	Viewer *signin.Viewer
	Done   string
	Halts  []thread.Halt
}

// confirmations are named in the address by a key, so that a link cannot put words on a page.
var confirmations = map[string]string{
	"dismissed":  "The finding is dismissed.",
	"overridden": "This head has passed on your word. The check on GitHub follows in a moment.",
	"restarted":  "A fresh round has started.",
	"released":   "The finding is released, and is being filed.",
	"retried":    "The step that failed is being tried again.",
	"revoked":    "The harness is revoked.",
	"halted":     "Work is halted.",
	"resumed":    "Work has resumed.",
}

// findTemplates leaves the parsing of each page to its first visit: a server may never show it.
func (c *Console) findTemplates() error {
	functions := template.FuncMap{
		"base": func() string { return c.base }, "static": c.staticURL, "markdown": markdown,
		"ago":  func(at time.Time) string { return ago(c.Store.Now(), at) },
		"iso":  func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
		"span": span, "dollars": dollars, "figure": figure, "short": thread.Short, "count": render.Count, "join": strings.Join,
	}
	c.templates = map[string]func() (*template.Template, error){}
	names, err := fs.Glob(embedded, "templates/*.html")
	for _, name := range names {
		c.templates[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValues(func() (*template.Template, error) {
			return template.New("layout.tmpl").Funcs(functions).ParseFS(embedded, "templates/*.tmpl", name)
		})
	}
	return err
}

func (c *Console) show(v *visit, p page) error {
	p.Viewer = v.viewer
	if p.status == 0 && v.viewer != nil {
		halts, err := c.Roster.Halts(v.Context(), v.viewer.Caller)
		if err != nil {
			return err
		}
		p.Halts, p.Done = halts.Halts, confirmations[v.field("done")]
	}
	var body bytes.Buffer
	layout, err := c.templates[p.template]()
	if err == nil {
		err = layout.Execute(&body, &p)
	}
	if err != nil {
		return fmt.Errorf("lay out %s: %w", p.template, err)
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(cmp.Or(p.status, http.StatusOK))
	_, _ = body.WriteTo(v.w) // fails only if the browser has left
	return nil
}

type errorView struct {
	Status              int
	Title, Detail, Back string
	Typed               string // the reason that a refused form held, so that it is not lost
}

var errorTitles = map[int]string{
	http.StatusNotFound:            "Nothing here",
	http.StatusForbidden:           "You may not do that",
	http.StatusServiceUnavailable:  "Not available right now",
	http.StatusInternalServerError: "Something went wrong",
}

func (c *Console) fail(v *visit, err error) {
	c.report(v.Context(), v.URL.Path, err)
	refusal := api.Explain(err)
	view := errorView{Status: api.StatusOf(refusal.Code), Detail: sentence(refusal.Detail), Back: "/"}
	if v.Method == http.MethodPost && v.viewer != nil {
		view.Back, view.Typed = localPath(v.field("next")), v.field("reason")
	}
	view.Title = cmp.Or(errorTitles[view.Status], "That did not work")
	if err := c.show(v, page{template: "error", status: view.Status, Title: view.Title, View: view}); err != nil {
		c.report(v.Context(), v.URL.Path, err)
		api.WriteProblem(v.w, err)
	}
}

// staticVersions name each file's content, so that browsers may keep it for good.
var staticVersions = func() map[string]string {
	versions := map[string]string{}
	files, _ := embedded.ReadDir("static") // it is embedded
	for _, file := range files {
		content, _ := embedded.ReadFile("static/" + file.Name())
		sum := sha256.Sum256(content)
		versions[file.Name()] = hex.EncodeToString(sum[:6])
	}
	return versions
}()

func (c *Console) staticURL(file string) string {
	return c.base + "/static/" + file + "?v=" + staticVersions[file]
}

func serveStatic(v *visit) error {
	file := v.pathPart("file")
	if staticVersions[file] == "" {
		return thread.Refuse(thread.NotFound, "there is no such file")
	}
	if v.field("v") == staticVersions[file] { // in a rolling upgrade, a replica of another release may have made the page
		v.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(v.w, v.Request, embedded, "static/"+file) //nolint:gosec // it is one of the embedded files
	return nil
}
