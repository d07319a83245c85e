package setup

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/conclave/conclave"

	"github.com/conclave/conclave/internal/github"
)

// Answers are what the user has decided.
type Answers struct {
	GitHubURL    string
	Organization string // empty for the user's own account
	Name         string // empty for one that is unlikely to be taken
	PublicURL    string // empty for a server that polls
	LocalURL     string // where the console is, if there is no public address
	OnlyLabelled bool
	DataDir      string
	Listen       string
}

var organization = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)

func (a *Answers) check() (err error) {
	if a.GitHubURL, _, err = github.Endpoints(a.GitHubURL); err != nil {
		return err
	}
	if !organization.MatchString(a.Organization) {
		return fmt.Errorf("%q is no organisation's name; give it as it stands in its address", a.Organization)
	}
	if utf8.RuneCountInString(a.Name) > maxAppName {
		return fmt.Errorf("GitHub takes an App's name of at most %d characters", maxAppName)
	}
	if a.PublicURL, err = PublicURL(a.PublicURL); err != nil {
		return err
	}
	u, _ := url.Parse(a.PublicURL) // it has just been checked
	if u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback() {
		return errors.New("GitHub cannot deliver to a loopback address; give none, and the server will poll")
	}
	return nil
}

// PublicURL checks the server's public address, which may be empty, and returns it in a form that a path can follow.
func PublicURL(raw string) (string, error) {
	if raw = strings.TrimSpace(raw); raw == "" {
		return "", nil
	}
	u, err := url.Parse(strings.TrimRight(raw, "/"))
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || strings.ContainsAny(raw, "?#") {
		return "", errors.New("the public address must look like https://conclave.example.com, with no user, query or fragment")
	}
	return u.String(), nil
}

type manifest struct {
	conclave.Manifest
	URL  string `json:"url"`
	Hook struct {
		URL    string `json:"url"`
		Active bool   `json:"active"`
	} `json:"hook_attributes"`
	RedirectURL  string   `json:"redirect_url"`
	CallbackURLs []string `json:"callback_urls"`
}

// manifest names the events even for a server that polls, so that webhooks later need only an address and a secret.
// GitHub wants an address with events, and sends nothing to one that is not active.
func (a *Answers) manifest(redirect string) (m manifest, err error) {
	m.Manifest, err = conclave.AppManifest()
	m.Name = cmp.Or(a.Name, m.Name+"-"+strings.ToLower(rand.Text()[:6])) // names are unique on all of GitHub
	m.URL = cmp.Or(a.PublicURL, a.GitHubURL)
	m.Hook.URL, m.Hook.Active = cmp.Or(a.PublicURL, "https://example.com")+"/webhook", a.PublicURL != ""
	m.RedirectURL, m.CallbackURLs = redirect, []string{cmp.Or(a.PublicURL, a.LocalURL) + "/auth/callback"}
	return m, err
}
