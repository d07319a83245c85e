package setup

import (
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"html/template"
	"net/http"
	"net/url"
)

//go:embed page.html
var pageHTML string

var pageTemplate = template.Must(template.New("setup").Parse(pageHTML))

type page struct {
	Problem     string
	Action      string
	Manifest    string
	Permissions map[string]string
	Answers     Answers
}

func show(w http.ResponseWriter, status int, p page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, p) // only a browser that has gone can fail it
}

// holding lets through only a request whose query has the secret.
func holding(parameter, secret string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.URL.Query().Get(parameter)), []byte(secret)) != 1 {
			show(w, http.StatusForbidden, page{Problem: "This link is not from the set-up that is running. Open the one that conclave setup printed."})
			return
		}
		next(w, r)
	}
}

func (f *Flow) routes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", holding("key", f.key, f.offer))
	routes.Handle("GET /registered", holding("state", f.state, f.finish))
	return routes
}

func (f *Flow) offer(w http.ResponseWriter, _ *http.Request) {
	action := f.answers.GitHubURL
	if org := f.answers.Organization; org != "" {
		action += "/organizations/" + org
	}
	manifest, _ := json.Marshal(f.manifest) // strings and booleans always marshal
	show(w, http.StatusOK, page{
		Action: action + "/settings/apps/new?state=" + url.QueryEscape(f.state), Manifest: string(manifest),
		Permissions: f.manifest.Permissions, Answers: f.answers,
	})
}

func (f *Flow) finish(w http.ResponseWriter, r *http.Request) {
	app, err := f.register(r.Context(), r.URL.Query().Get("code"))
	if err != nil {
		show(w, http.StatusBadGateway, page{Problem: err.Error() + ". Reload this page to try again."})
		return
	}
	http.Redirect(w, r, app.InstallURL(), http.StatusSeeOther) //nolint:gosec // the address is from GitHub's answer, not the request
}
