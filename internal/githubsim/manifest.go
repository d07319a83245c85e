package githubsim

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/mux"
)

type manifest struct {
	Name, URL string
	Hook      *struct {
		URL    string
		Active *bool
	} `json:"hook_attributes"`
	RedirectURL  string      `json:"redirect_url"`
	CallbackURLs []string    `json:"callback_urls"`
	SetupURL     string      `json:"setup_url"`
	Permissions  Permissions `json:"default_permissions"`
	Events       []string    `json:"default_events"`
}

// grant is a single-use code, from the manifest flow or from signing in.
type grant struct {
	expires          time.Time
	app              *App
	login, challenge string
}

func (s *Sim) redeem(code string) (grant, bool) {
	g, known := s.grants[code]
	delete(s.grants, code)
	return g, known && s.now().Before(g.expires)
}

func (m manifest) validate() error {
	if m.URL == "" || m.RedirectURL == "" || longer(m.Name, 34) || len(m.CallbackURLs) > 10 {
		return invalid("a manifest needs url and redirect_url, a name of up to 34 characters and up to 10 callback_urls")
	}
	if m.Hook != nil {
		hook, err := url.Parse(m.Hook.URL)
		if err != nil || hook.Hostname() == "" || hook.Hostname() == "localhost" || net.ParseIP(hook.Hostname()).IsLoopback() {
			return invalid("Hook url is not supported because it isn't reachable over the public Internet")
		}
	}
	for _, name := range m.Events {
		if need := eventNeeds[name]; need == "" || !withMetadata(m.Permissions).allow(need) {
			return invalid("Default events are not supported by permissions: %s", name)
		}
	}
	return nil
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// newAppPage shows a manifest for confirmation, then sends the browser back with a code.
func (s *Sim) newAppPage(r *http.Request) (webPage, error) {
	var m manifest
	if err := json.Unmarshal([]byte(r.PostFormValue("manifest")), &m); err != nil {
		return webPage{}, invalid("the manifest is not JSON: %v", err)
	}
	if err := m.validate(); err != nil {
		return webPage{}, err
	}
	name := r.PostFormValue("name")
	if name == "" {
		fields := []field{{"manifest", "hidden", r.PostFormValue("manifest")}, {"name", "text", m.Name}}
		return webPage{Title: "Create GitHub App", Fields: fields}, nil
	}
	app := App{
		ID: s.nextID(), Slug: notInSlug.ReplaceAllString(strings.ToLower(name), "-"), Owner: cmp.Or(mux.Vars(r)["org"], Maintainer),
		Key: s.app.Key, CallbackURLs: m.CallbackURLs, SetupURL: m.SetupURL, Permissions: withMetadata(m.Permissions), Events: append([]string{}, m.Events...),
	}
	if m.Hook != nil && *cmp.Or(m.Hook.Active, new(true)) {
		app.WebhookURL = m.Hook.URL
	}
	code := rand.Text()
	s.grants[code] = grant{expires: s.now().Add(time.Hour), app: &app}
	return redirect(m.RedirectURL, url.Values{"code": {code}, "state": {r.FormValue("state")}})
}

// convertManifest replaces the Sim's App with the new one, which is installed nowhere.
func (c *call) convertManifest() (any, error) {
	g, ok := c.redeem(c.vars["code"])
	if !ok || g.app == nil {
		return nil, errNotFound
	}
	app, err := g.app.withDefaults()
	if err != nil {
		return nil, err
	}
	c.app, c.installations = app, nil
	clear(c.tokens)
	for _, r := range c.repos {
		r.installation = nil
	}
	var secret *string
	if app.WebhookURL != "" {
		secret = &app.WebhookSecret
	}
	return struct {
		appJSON
		ClientSecret  string  `json:"client_secret"`
		WebhookSecret *string `json:"webhook_secret"`
		PEM           string  `json:"pem"`
	}{c.appJSON(), app.ClientSecret, secret, string(app.PEM())}, nil
}

// installPage installs the App on all the repositories of an account.
func (s *Sim) installPage(r *http.Request) (webPage, error) {
	if mux.Vars(r)["slug"] != s.app.Slug {
		return webPage{}, errNotFound
	}
	if r.Method == http.MethodGet {
		return webPage{Title: "Install " + s.app.Slug, Fields: []field{{"account", "text", s.app.Owner}}}, nil
	}
	account := r.PostFormValue("account")
	for _, owned := range s.repos {
		if strings.EqualFold(owned.owner.Login, account) {
			s.install(owned, 0, Maintainer)
		}
	}
	in, err := s.installationOn(account)
	if err != nil {
		return webPage{}, invalid("%s has no repository", account)
	}
	if s.app.SetupURL == "" {
		return webPage{Title: "Installed on " + account}, nil
	}
	return redirect(s.app.SetupURL, url.Values{
		"installation_id": {strconv.FormatInt(in.id, 10)}, "setup_action": {"install"}, "state": {r.FormValue("state")},
	})
}
