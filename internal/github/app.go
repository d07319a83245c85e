// Package github is conclave's only way to GitHub: the App's credentials, and each call that it makes.
//
// Credentials go to the configured host alone and appear in no error. A write is sent again only after a 401; whether
// a failed one may have been stored is told by Refused. A rate limit pauses one installation, whose calls then fail at
// once with a RateLimitError. Reads that are repeated are conditional, so an unchanged answer costs no quota, and
// never stale. A list is returned whole or not at all.
package github

import (
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	gh "github.com/google/go-github/v66/github"
	lru "github.com/hashicorp/golang-lru/v2"
)

const maxInstallations = 4096

// Config describes one GitHub App.
type Config struct {
	// URL is where people browse GitHub. Empty means https://github.com.
	URL        string
	AppID      int64
	PrivateKey *rsa.PrivateKey
	// Throttle shares limits between replicas. Without it they hold within this process.
	Throttle Throttle
	// Observe, if set, is told of every API call. It must be quick and safe for concurrent use.
	Observe func(Call)
	Logger  *slog.Logger
}

// Call is one finished request, for metrics.
type Call struct {
	Installation int64 // 0 for the App's own calls
	Method       string
	Status       int // 0 when no answer came
	Remaining    int // of the hourly REST quota; -1 when GitHub did not say
}

// App is a GitHub App. It is safe for concurrent use.
type App struct {
	id       int64
	signer   signer
	hosts    hosts
	throttle Throttle
	observe  func(Call)
	log      *slog.Logger
	writeGap time.Duration

	transport     http.RoundTripper
	requests      *gh.Client
	self          *client
	installations *lru.Cache[int64, *client]
	fetchTokens   *lru.Cache[Repo, *tokenSource]
	etags         *etagCache
	slug          atomic.Pointer[string]
}

// New checks cfg and calls nobody.
func New(cfg Config) (*App, error) {
	hosts, err := parseHosts(cmp.Or(cfg.URL, "https://github.com"))
	switch {
	case err != nil:
		return nil, err
	case cfg.AppID <= 0:
		return nil, errors.New("the App id must be a positive number")
	case cfg.PrivateKey == nil:
		return nil, errors.New("the App's private key is missing")
	}
	a := &App{
		id: cfg.AppID, signer: signer{cfg.PrivateKey}, hosts: hosts, throttle: cfg.Throttle, observe: cfg.Observe,
		log: cmp.Or(cfg.Logger, slog.Default()), transport: newTransport(), requests: gh.NewClient(nil),
		etags: newETagCache(etagBudget),
	}
	if hosts.dotCom {
		a.writeGap = time.Second
	}
	a.requests.BaseURL, a.requests.UserAgent = hosts.rest, "conclave"
	a.self = a.newClient(0)
	a.installations, _ = lru.New[int64, *client](maxInstallations) // fails only for a size below 1
	a.fetchTokens, _ = lru.New[Repo, *tokenSource](maxInstallations)
	return a, nil
}

// ID is the App's id.
func (a *App) ID() int64 { return a.id }

// WebURL is where people browse GitHub, without a trailing slash.
func (a *App) WebURL() string { return a.hosts.web }

// Close drops idle connections.
func (a *App) Close() { (&http.Client{Transport: a.transport}).CloseIdleConnections() }

func (a *App) installation(id int64) *client {
	if c, ok := a.installations.Get(id); ok {
		return c
	}
	c := a.newClient(id)
	if earlier, raced, _ := a.installations.PeekOrAdd(id, c); raced {
		return earlier
	}
	return c
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		ForceAttemptHTTP2:     true,
		HTTP2:                 &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: time.Minute,
		IdleConnTimeout:       time.Minute,
		MaxIdleConnsPerHost:   256,
	}
}

type hosts struct {
	web     string
	rest    *url.URL
	graphQL string
	dotCom  bool
}

// Endpoints checks a GitHub URL and returns its plain form and the root of its REST API, both without a final slash.
func Endpoints(rawURL string) (web, rest string, err error) {
	h, err := parseHosts(rawURL)
	if err != nil {
		return "", "", err
	}
	return h.web, strings.TrimSuffix(h.rest.String(), "/"), nil
}

func parseHosts(raw string) (hosts, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return hosts{}, errors.New("the GitHub URL must look like https://github.com")
	}
	name := strings.ToLower(u.Hostname())
	if u.Scheme == "http" && name != "localhost" && !net.ParseIP(name).IsLoopback() {
		return hosts{}, fmt.Errorf("the GitHub URL must use https: %s is not a loopback address", name)
	}
	path := strings.TrimRight(u.Path, "/")
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" || (path != "" && path != "/api/v3") {
		return hosts{}, fmt.Errorf("the GitHub URL must name only the host, as in %s://%s", u.Scheme, u.Host)
	}
	if name == "github.com" || name == "www.github.com" || name == "api.github.com" {
		rest := &url.URL{Scheme: "https", Host: "api.github.com", Path: "/"}
		return hosts{web: "https://github.com", rest: rest, graphQL: rest.String() + "graphql", dotCom: true}, nil
	}
	rest := &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: "/api/v3/"}
	if rest.Scheme == "https" {
		rest.Host = strings.TrimSuffix(rest.Host, ":443")
	}
	web := rest.Scheme + "://" + rest.Host
	return hosts{web: web, rest: rest, graphQL: web + "/api/graphql"}, nil
}

// owns says whether credentials may be sent to u.
func (h hosts) owns(u *url.URL) bool {
	return u.Scheme == h.rest.Scheme && strings.EqualFold(u.Host, h.rest.Host)
}
