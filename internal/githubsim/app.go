package githubsim

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Permissions maps a permission such as "checks" to "read" or "write".
type Permissions map[string]string

var accessRank = map[string]int{"read": 1, "write": 2, "admin": 3}

// allow reports whether p covers a need written as "checks=write".
func (p Permissions) allow(need string) bool {
	name, level, _ := strings.Cut(need, "=")
	return need == "" || accessRank[level] > 0 && accessRank[p[name]] >= accessRank[level]
}

// eventNeeds is the permission behind each event that an App can subscribe to.
var eventNeeds = map[string]string{
	"check_run": "checks=read", "check_suite": "checks=read", "issue_comment": "issues=read", "issues": "issues=read",
	"merge_group": "merge_queues=read", "pull_request": "pull_requests=read", "pull_request_review": "pull_requests=read",
	"pull_request_review_comment": "pull_requests=read", "pull_request_review_thread": "pull_requests=read",
	"push": "contents=read", "repository": "metadata=read", "status": "statuses=read",
}

// App is the registered GitHub App. By default it has every permission but workflows, and every event.
type App struct {
	ID            int64
	Slug          string
	Owner         string
	Key           *rsa.PrivateKey
	WebhookURL    string // without one, nothing is delivered
	WebhookSecret string
	ClientID      string
	ClientSecret  string
	CallbackURLs  []string
	SetupURL      string
	Permissions   Permissions
	Events        []string
}

func (a App) withDefaults() (App, error) {
	a.ID = cmp.Or(a.ID, 4242)
	a.Slug = cmp.Or(a.Slug, "conclave")
	a.Owner = cmp.Or(a.Owner, Maintainer)
	a.WebhookSecret = cmp.Or(a.WebhookSecret, rand.Text())
	a.ClientID = cmp.Or(a.ClientID, "Iv23"+rand.Text()[:16])
	a.ClientSecret = cmp.Or(a.ClientSecret, rand.Text())
	if a.Permissions == nil {
		a.Permissions = Permissions{
			"checks": "write", "contents": "write", "issues": "write", "pull_requests": "write",
			"merge_queues": "read", "statuses": "read",
		}
	}
	a.Permissions = withMetadata(a.Permissions)
	if a.Events == nil {
		a.Events = slices.Sorted(maps.Keys(eventNeeds))
	}
	if a.Key == nil {
		var err error
		if a.Key, err = rsa.GenerateKey(rand.Reader, 2048); err != nil {
			return a, fmt.Errorf("generating the App's key: %w", err)
		}
	}
	return a, nil
}

// withMetadata copies p, adding the permission that GitHub always grants.
func withMetadata(p Permissions) Permissions {
	all := Permissions{"metadata": "read"}
	maps.Copy(all, p)
	return all
}

// PEM is the private key as GitHub hands it out: PKCS#1.
func (a App) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(a.Key)})
}

// Login is the name under which the App writes.
func (a App) Login() string { return a.Slug + "[bot]" }

// App returns the App's present settings.
func (s *Sim) App() App {
	defer s.lock()()
	app := s.app
	app.Permissions, app.Events, app.CallbackURLs = maps.Clone(app.Permissions), slices.Clone(app.Events), slices.Clone(app.CallbackURLs)
	return app
}

// User is an account. A login that ends in "[bot]" is a bot's.
type User struct {
	Login   string `json:"login"`
	ID      int64  `json:"id"`
	Type    string `json:"type"`
	HTMLURL string `json:"html_url"`
}

// User returns an account, which exists from its first mention.
func (s *Sim) User(login string) User {
	defer s.lock()()
	return s.user(login)
}

func (s *Sim) user(login string) User {
	u, known := s.users[strings.ToLower(login)]
	if !known {
		u = User{Login: login, ID: s.nextID(), Type: "User", HTMLURL: s.url + "/" + login}
		if strings.HasSuffix(login, "[bot]") {
			u.Type = "Bot"
		}
		s.users[strings.ToLower(login)] = u
	}
	return u
}

// AppRef names an App.
type AppRef struct {
	ID   int64  `json:"id"`
	Slug string `json:"slug"`
	Name string `json:"name"`
}

func (a App) ref() AppRef { return AppRef{a.ID, a.Slug, a.Slug} }

type appJSON struct {
	AppRef
	ClientID           string      `json:"client_id"`
	Owner              User        `json:"owner"`
	HTMLURL            string      `json:"html_url"`
	Permissions        Permissions `json:"permissions"`
	Events             []string    `json:"events"`
	InstallationsCount int         `json:"installations_count"`
}

func (s *Sim) appJSON() appJSON {
	a := s.app
	return appJSON{a.ref(), a.ClientID, s.user(a.Owner), s.url + "/github-apps/" + a.Slug, a.Permissions, a.Events, len(s.installations)}
}

func (c *call) getApp() (any, error) { return c.appJSON(), nil }
