package github

import (
	"context"
	"fmt"
	"net/http"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// Registration is a new App's credentials, which GitHub gives out once.
type Registration struct {
	ID            int64
	Slug, URL     string
	PrivateKey    string
	WebhookSecret string
	ClientID      string
	ClientSecret  string
}

// anonymous calls GitHub with no credentials.
func anonymous(h hosts) *gh.Client {
	c := gh.NewClient(&http.Client{Timeout: callTimeout})
	c.BaseURL = h.rest
	return c
}

// Register ends the manifest flow on the GitHub at site, with the code that it sent the browser back with.
func Register(ctx context.Context, site, code string) (Registration, error) {
	h, err := parseHosts(site)
	if err != nil {
		return Registration{}, err
	}
	app, _, err := anonymous(h).Apps.CompleteAppManifest(ctx, escapeSegment(code))
	if err != nil {
		return Registration{}, fmt.Errorf("fetch the new App's credentials: %w", err)
	}
	return Registration{
		ID: app.GetID(), Slug: app.GetSlug(), URL: app.GetHTMLURL(), PrivateKey: app.GetPEM(),
		WebhookSecret: app.GetWebhookSecret(), ClientID: app.GetClientID(), ClientSecret: app.GetClientSecret(),
	}, nil
}

// Clock is GitHub's time, in whole seconds. It sends no credentials, since a wrong clock gets those refused, and any
// answer will do.
func (a *App) Clock(ctx context.Context) (time.Time, error) {
	_, response, err := anonymous(a.hosts).RateLimit.Get(ctx)
	if response == nil || response.Response == nil {
		return time.Time{}, err
	}
	return serverTime(response.Header), nil
}

// HookURL is where GitHub sends the App's deliveries; ErrNotFound if it sends none.
func (a *App) HookURL(ctx context.Context) (string, error) {
	config, err := get[struct {
		URL string `json:"url"`
	}](ctx, a.self, "app/hook/config")
	return config.URL, err
}

// HookDelivery is one attempt to deliver a webhook.
type HookDelivery struct {
	Event       string    `json:"event"`
	DeliveredAt time.Time `json:"delivered_at"`
	Status      string    `json:"status"`
	StatusCode  int       `json:"status_code"`
}

// RecentDeliveries lists the latest attempts, newest first.
func (a *App) RecentDeliveries(ctx context.Context) ([]HookDelivery, error) {
	return get[[]HookDelivery](ctx, a.self, "app/hook/deliveries?per_page=30")
}
