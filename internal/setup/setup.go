// Package setup registers the GitHub App through GitHub's manifest flow, and stores its credentials for the server.
//
// The flow runs through a page on loopback. Its address and the state that GitHub sends back each hold a secret, so
// only whoever sees the terminal can finish it.
package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/github"
)

const (
	flowLimit   = time.Hour // GitHub's
	installPoll = 2 * time.Second
	maxAppName  = 34
)

// Flow is one registration under way.
type Flow struct {
	// URL is the page for the user to open.
	URL string

	answers    Answers
	manifest   manifest
	key, state string
	server     *http.Server
	served     sync.WaitGroup
	reserved   *os.File

	mu   sync.Mutex
	app  *App
	done chan struct{}
}

// App is an App that has been registered and stored.
type App struct {
	github.Registration
	site string
}

// InstallURL is where its owner installs it.
func (a *App) InstallURL() string { return a.URL + "/installations/new" }

// Start serves the first page. The caller closes the Flow.
func Start(ctx context.Context, answers Answers) (*Flow, error) {
	if err := answers.check(); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", answers.Listen)
	if err != nil {
		return nil, fmt.Errorf("serve the set-up page: %w", err)
	}
	base := "http://" + listener.Addr().String()
	f := &Flow{answers: answers, key: rand.Text(), state: rand.Text(), done: make(chan struct{})}
	f.URL = base + "/?key=" + f.key
	if f.manifest, err = answers.manifest(base + "/registered"); err == nil {
		f.reserved, err = reserve(answers.DataDir)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	f.server = &http.Server{Handler: f.routes(), ReadHeaderTimeout: 10 * time.Second}
	f.served.Go(func() { _ = f.server.Serve(listener) }) // it ends with Close
	return f, nil
}

// Close lets the browser have its last answer, and stops the page.
func (f *Flow) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = f.server.Shutdown(ctx) // a browser may hold a spare connection open
	_ = f.server.Close()
	f.served.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if info, err := os.Stat(f.reserved.Name()); err == nil && info.Size() == 0 {
		_ = f.reserved.Close()
		_ = os.Remove(f.reserved.Name())
	}
}

// Registered waits until the App exists and its credentials are stored.
func (f *Flow) Registered(ctx context.Context) (*App, error) {
	select {
	case <-f.done:
		return f.app, nil
	case <-time.After(flowLimit):
		return nil, errors.New("no App was registered within the hour that GitHub allows; run setup again")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// register runs once, however often the browser comes back.
func (f *Flow) register(ctx context.Context, code string) (*App, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.app != nil {
		return f.app, nil
	}
	made, err := github.Register(context.WithoutCancel(ctx), f.answers.GitHubURL, code)
	if err != nil {
		return nil, err
	}
	stored := Stored{
		GitHubURL: f.answers.GitHubURL, AppID: strconv.FormatInt(made.ID, 10), PrivateKey: made.PrivateKey,
		ClientID: made.ClientID, ClientSecret: made.ClientSecret, PublicURL: f.answers.PublicURL,
	}
	if f.answers.PublicURL != "" {
		stored.WebhookSecret = made.WebhookSecret
	}
	if f.answers.OnlyLabelled {
		stored.Policy = "trigger: label"
	}
	if err := stored.save(f.reserved, f.answers.DataDir); err != nil {
		return nil, err
	}
	f.app = &App{Registration: made, site: f.answers.GitHubURL}
	close(f.done)
	return f.app, nil
}

// Installed waits until the App is installed, and names the account. It asks GitHub, since what a browser says of an
// installation can be forged.
func (a *App) Installed(ctx context.Context) (account string, err error) {
	key, err := github.ParsePrivateKey([]byte(a.PrivateKey))
	if err != nil {
		return "", err
	}
	app, err := github.New(github.Config{URL: a.site, AppID: a.ID, PrivateKey: key})
	if err != nil {
		return "", err
	}
	defer app.Close()
	ctx, cancel := context.WithTimeout(ctx, flowLimit)
	defer cancel()
	for {
		installations, err := app.Installations(ctx)
		if len(installations) > 0 {
			return installations[0].Account, nil
		}
		select {
		case <-time.After(installPoll):
		case <-ctx.Done():
			return "", cmp.Or(err, ctx.Err())
		}
	}
}
