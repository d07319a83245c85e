package web_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

const reader = "rita" // she can read acme/shop, and nothing else

type rig struct {
	*testbed.Bed
	t    *testing.T
	a, b *testbed.Harness
}

func start(t *testing.T, options testbed.Options) *rig {
	t.Helper()
	t.Parallel()
	options.SignIn = true
	bed := testbed.Start(t, options)
	bed.Console.WaitForFiles(time.Minute) // or a busy machine would show pages without their code
	simtest.OK(t, bed.Repo.SetRole(reader, "read"))
	return &rig{Bed: bed, t: t, a: bed.Reviewer("ada"), b: bed.Reviewer("bob")}
}

func (r *rig) open(repo *githubsim.Repo, title string) *githubsim.Pull {
	r.t.Helper()
	pull := simtest.Open(r.t, repo, githubsim.PullOptions{Title: title, Files: githubsim.Files{testbed.CartPath: testbed.Cart + "// " + title + "\n"}})
	r.Wait(pull, "open/waiting")
	return pull
}

// blocked is a pull request on which both reviewers confirm the finding.
func (r *rig) blocked(repo *githubsim.Repo, title string, finding thread.SubmittedFinding) *githubsim.Pull {
	r.t.Helper()
	pull := r.open(repo, title)
	r.a.Review(testbed.Object(finding))
	r.b.Review(testbed.Object())
	return pull
}

var bug = testbed.Bug("Division by zero", testbed.CartPath, 4)

func pathOf(pull *githubsim.Pull) string { return "/threads/" + testbed.ThreadID(pull) }

// user is a browser without JavaScript.
type user struct {
	*http.Client
	t    *testing.T
	site string
}

type answer struct {
	*http.Response
	t    *testing.T
	body string
}

func (r *rig) stranger() *user {
	jar, err := cookiejar.New(nil)
	simtest.OK(r.t, err)
	return &user{Client: &http.Client{Jar: jar}, t: r.t, site: r.URL}
}

func (r *rig) admin() *user {
	r.t.Helper()
	u := r.stranger()
	u.post("/auth/token", "token", testbed.AdminToken).has(http.StatusOK, "Sign out")
	return u
}

func (r *rig) person(login string) *user {
	r.t.Helper()
	u := r.stranger()
	u.post(u.get("/auth/github").Request.URL.String(), "login", login).has(http.StatusOK, "Sign out")
	return u
}

func (u *user) request(method, address string, pairs ...string) *http.Request {
	if strings.HasPrefix(address, "/") {
		address = u.site + address
	}
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	req, err := http.NewRequestWithContext(u.t.Context(), method, address, strings.NewReader(form.Encode()))
	simtest.OK(u.t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Accept", "text/html")
	return req
}

func (u *user) send(req *http.Request) *answer {
	u.t.Helper()
	resp, err := u.Do(req)
	simtest.OK(u.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	simtest.OK(u.t, err)
	return &answer{resp, u.t, html.UnescapeString(string(body))}
}

func (u *user) get(address string) *answer {
	u.t.Helper()
	return u.send(u.request(http.MethodGet, address))
}

func (u *user) post(address string, pairs ...string) *answer {
	u.t.Helper()
	return u.send(u.request(http.MethodPost, address, pairs...))
}

// has checks the status, and that the page has these texts in this order.
func (a *answer) has(status int, texts ...string) *answer {
	a.t.Helper()
	rest := a.body
	_, main, _ := strings.Cut(a.body, "<main")
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			a.t.Fatalf("%s lacks %q:\n%s", a.Request.URL, text, main)
		}
	}
	if a.StatusCode != status {
		a.t.Fatalf("%s answered %d, not %d:\n%s", a.Request.URL, a.StatusCode, status, main)
	}
	return a
}

func (a *answer) lacks(texts ...string) *answer {
	a.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.body, text) {
			a.t.Errorf("%s shows %q", a.Request.URL, text)
		}
	}
	return a
}

// after is the text between a marker and the next of some characters.
func (a *answer) after(marker, ends string) string {
	a.t.Helper()
	_, rest, found := strings.Cut(a.body, marker)
	if !found {
		a.t.Fatalf("%s lacks %q", a.Request.URL, marker)
	}
	return rest[:strings.IndexAny(rest, ends)]
}
