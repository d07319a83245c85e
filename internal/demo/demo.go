// Package demo shows conclave with no account and no set-up: the real server, githubsim in place of GitHub, and
// scripted reviewers in place of models, all over HTTP on loopback. It leaves nothing behind.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const storyLimit = 2 * time.Minute

// Options shape a demo.
type Options struct {
	Once    bool // end with the story, instead of staying up
	Listen  string
	Version string
	Out     io.Writer
	Log     *slog.Logger
}

// stage is everything that the story plays on.
type stage struct {
	out        io.Writer
	sim        *githubsim.Sim
	repo       *githubsim.Repo
	server     *app.Server
	admin      *client.Client
	adminToken string
	clock      clock
}

// Run plays the demo until its story ends or, if it stays up, until ctx does.
func Run(ctx context.Context, o Options) (err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return fmt.Errorf("the demo needs git: %w", err)
	}
	dir, err := os.MkdirTemp("", "conclave-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	s := &stage{out: o.Out, adminToken: thread.TokenPrefix + "admin_" + rand.Text()}
	if s.sim, err = githubsim.Start(githubsim.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.sim.Close()) }()
	if err := s.start(ctx, o, dir); err != nil {
		return err
	}
	playing, stop := context.WithCancel(ctx)
	group, playing := errgroup.WithContext(playing)
	group.Go(func() error { return s.server.Run(playing) })
	group.Go(func() error {
		defer stop()
		return s.play(playing, o.Once)
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *stage) start(ctx context.Context, o Options, dir string) (err error) {
	if s.repo, err = s.sim.CreateRepo(githubsim.RepoOptions{Name: "acme/shop", Files: shop}); err != nil {
		return err
	}
	registered := s.sim.App()
	settings := app.Settings{
		StoreSettings: app.StoreSettings{DataDir: dir}, Listen: o.Listen,
		GitHubURL: s.sim.URL(), GitHubAppID: strconv.FormatInt(registered.ID, 10),
	}
	secrets := map[string]string{
		"CONCLAVE_ADMIN_TOKEN": s.adminToken, "CONCLAVE_GITHUB_PRIVATE_KEY": string(registered.PEM()),
		"CONCLAVE_GITHUB_WEBHOOK_SECRET": registered.WebhookSecret,
	}
	cfg, err := settings.Load(func(name string) string { return secrets[name] })
	if err != nil {
		return err
	}
	cfg.ClientID, cfg.ClientSecret = registered.ClientID, registered.ClientSecret
	if !o.Once {
		s.clock.behind.Store(int64(historyLength))
		cfg.Store.Clock = s.clock.now
	}
	if s.server, err = app.New(ctx, cfg, o.Version, o.Log); err != nil {
		return err
	}
	s.sim.SetWebhookURL(s.server.URL + "/webhook")
	s.sim.SetCallbackURLs(s.server.URL + "/auth/callback")
	s.admin, err = client.New(s.server.URL, s.adminToken)
	return err
}

func (s *stage) play(ctx context.Context, once bool) error {
	story, cancel := context.WithTimeout(ctx, storyLimit)
	defer cancel()
	s.say("conclave is serving at %s. GitHub is simulated, and the reviewers are scripted: no model is called.", s.server.URL)
	cast, err := s.joinReviewers(story)
	if err != nil {
		return err
	}
	if err := s.reviewStory(story, cast); err != nil {
		return err
	}
	if err := s.huntStory(story, cast); err != nil || once {
		return err
	}
	if err := s.fillConsole(story); err != nil {
		return err
	}
	return s.yourTurn(ctx, cast[1])
}

func (s *stage) say(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

// join invites a harness and joins it, as an admin and its owner would.
func (s *stage) join(ctx context.Context, slug string, grant thread.Grant) (c *client.Client, token string, err error) {
	if grant.Repos == nil {
		grant.Repos = []string{"acme/*"}
	}
	invite, err := s.admin.Invite(ctx, grant)
	if err != nil {
		return nil, "", err
	}
	credential, err := s.admin.Join(ctx, wire.JoinRequest{Code: invite.Code, Slug: slug})
	if err != nil {
		return nil, "", err
	}
	c, err = client.New(s.server.URL, credential.Token)
	return c, credential.Token, err
}
