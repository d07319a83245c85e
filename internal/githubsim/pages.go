package githubsim

import (
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gorilla/mux"
)

// webPage is a heading with some sections and perhaps a form that posts back to the same address; or a redirect.
type webPage struct {
	Title    string
	Sections []section
	Fields   []field
	redirect string
}

type section struct{ Heading, Text, Link string }

type field struct{ Name, Type, Value string }

var pageTemplate = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{{.Title}}</title>
<style>:root{color-scheme:light dark}body{font:16px/1.5 system-ui;max-width:50rem;margin:2rem auto;padding:0 1rem}pre{white-space:pre-wrap}</style>
<p>Simulated GitHub</p><h1>{{.Title}}</h1>
{{range .Sections}}<h2>{{.Heading}}</h2><pre>{{.Text}}</pre>{{with .Link}}<a href="{{.}}">Details</a>{{end}}{{end}}
{{if .Fields}}<form method="post">
{{range .Fields}}<input name="{{.Name}}" aria-label="{{.Name}}" type="{{.Type}}" value="{{.Value}}">{{end}}
<button type="submit">{{.Title}}</button></form>{{end}}`))

func redirect(to string, params url.Values) (webPage, error) {
	target, err := url.Parse(to)
	if err != nil {
		return webPage{}, invalid("%v", err)
	}
	query := target.Query()
	for name := range params {
		if v := params.Get(name); v != "" {
			query.Set(name, v)
		}
	}
	target.RawQuery = query.Encode()
	return webPage{redirect: target.String()}, nil
}

// readForm reads the body before the lock is taken. An unreadable form is an empty one, which its handler refuses.
func readForm(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestSize)
	_ = r.ParseForm()
}

func (s *Sim) servePage(build func(*http.Request) (webPage, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		readForm(w, r)
		s.mu.Lock()
		p, err := build(r)
		s.mu.Unlock()
		switch {
		case err != nil:
			http.Error(w, err.Error(), asRefusal(err).status)
		case p.redirect != "":
			http.Redirect(w, r, p.redirect, http.StatusFound)
		default:
			_ = pageTemplate.Execute(w, p) // fails only if the browser has left
		}
	}
}

// pullPage is open to anyone, even for a private repository.
func (s *Sim) pullPage(req *http.Request) (webPage, error) {
	vars := mux.Vars(req)
	number, _ := strconv.Atoi(vars["number"])
	r := s.names[strings.ToLower(vars["owner"]+"/"+vars["repo"])]
	if r == nil || r.pulls[number] == nil {
		return webPage{}, errNotFound
	}
	p := r.pulls[number]
	sections := []section{{Heading: fmt.Sprintf("%s: %.7s into %s, by %s", p.state(), p.head.sha, p.baseRef, p.author.Login), Text: p.body}}
	if run := s.ownRun(r, p.head.sha); run != nil {
		heading := fmt.Sprintf("Check %s (%s): %s", run.Name, run.State(), run.Output.Title)
		sections = append(sections, section{heading, run.Output.Summary + "\n\n" + run.Output.Text, run.DetailsURL})
	}
	for _, m := range append(p.comments(false), p.comments(true)...) {
		sections = append(sections, section{Heading: m.User.Login + " " + m.Path, Text: m.Body})
	}
	if d, err := s.pullDiff(p); err == nil {
		sections = append(sections, section{Heading: "Diff", Text: d.text})
	}
	return webPage{Title: fmt.Sprintf("%s#%d %s", r.fullName(), p.number, p.title), Sections: sections}, nil
}
