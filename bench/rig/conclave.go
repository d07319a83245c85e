package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Store names one of conclave's stores.
type Store string

// The stores.
const (
	Embedded Store = "embedded"
	Redis    Store = "Redis"
)

// Conclave is `conclave serve`.
type Conclave struct {
	*Stack
	Store Store
	URL   string
	Admin *client.Client
	Env   []string

	session string       // its cookie
	scrapes atomic.Int64 // of the metrics
}

// Conclave starts a server on an empty store. Its settings are the defaults, with env on top, but for a rate limit
// that no caller reaches.
func (r *Rig) Conclave(ctx context.Context, store Store, githubURL string, env ...string) (*Conclave, error) {
	c, err := r.Unstarted(ctx, store, githubURL, env...)
	if err != nil {
		return nil, err
	}
	if err := c.Start(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Unstarted is Conclave with only its store.
func (r *Rig) Unstarted(ctx context.Context, store Store, githubURL string, env ...string) (*Conclave, error) {
	s, err := r.newStack(ctx, store == Redis)
	if err != nil {
		return nil, err
	}
	c := &Conclave{Stack: s, Store: store, URL: "http://" + loopback(s.ports[0])}
	c.Env = append([]string{
		"CONCLAVE_LISTEN=" + loopback(s.ports[0]), "CONCLAVE_METRICS_LISTEN=" + loopback(s.ports[1]),
		"CONCLAVE_PROFILING=true", "CONCLAVE_RATE_LIMIT=1000000", "CONCLAVE_DATA_DIR=" + filepath.Join(s.Dir, "data"),
		"CONCLAVE_ADMIN_TOKEN=" + AdminToken, "CONCLAVE_GITHUB_URL=" + githubURL, "CONCLAVE_GITHUB_APP_ID=" + strconv.Itoa(AppID),
		"CONCLAVE_GITHUB_PRIVATE_KEY=" + string(r.key), "CONCLAVE_GITHUB_WEBHOOK_SECRET=" + Secret,
	}, env...)
	if s.Redis != nil {
		c.Env = append(c.Env, "CONCLAVE_REDIS_URL=redis://"+s.Redis.Addr)
	}
	if c.Admin, err = client.New(c.URL, AdminToken); err != nil {
		s.Close()
		return nil, err
	}
	return c, nil
}

// Start runs the server, and waits until it answers.
func (c *Conclave) Start(ctx context.Context) (err error) {
	if c.Process, err = start(ctx, c.rig.Command(ctx, c.Env, c.rig.Binary, "serve"), c.Dir, c.ports[0]); err == nil {
		_, err = Fetch(ctx, http.MethodGet, c.URL+"/readyz")
	}
	return err
}

// Stop kills the server and keeps its store.
func (c *Conclave) Stop() { c.stop() }

// Join joins a harness that is its own family, and returns its token. The zero grant is a reviewer of everything.
func (c *Conclave) Join(ctx context.Context, slug string, grant thread.Grant) (string, error) {
	if grant.Family = slug; grant.Repos == nil {
		grant.Repos = []string{"*/*"}
	}
	invite, err := c.Admin.Invite(ctx, grant)
	if err != nil {
		return "", err
	}
	credential, err := c.Admin.Join(ctx, wire.JoinRequest{Code: invite.Code, Slug: slug})
	if err != nil {
		return "", err
	}
	return credential.Token, nil
}

// Cast joins a harness in each role, and returns their clients.
func (c *Conclave) Cast(ctx context.Context, roles ...thread.Role) (cast []*client.Client, err error) {
	cast = make([]*client.Client, len(roles))
	for i, role := range roles {
		token, err := c.Join(ctx, fmt.Sprint(role, "-", i), thread.Grant{Roles: []thread.Role{role}})
		if err == nil {
			cast[i], err = client.New(c.URL, token)
		}
		if err != nil {
			return nil, err
		}
	}
	return cast, nil
}

// Reviewers joins n of them, and returns their tokens.
func (c *Conclave) Reviewers(ctx context.Context, n int) (tokens []string, err error) {
	tokens = make([]string, n)
	for i := range tokens {
		if tokens[i], err = c.Join(ctx, fmt.Sprint("reviewer-", i), thread.Grant{}); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

func (c *Conclave) inspect(ctx context.Context, path string) ([]byte, error) {
	return Fetch(ctx, http.MethodGet, "http://"+loopback(c.ports[1])+path)
}

// Metrics reads every series, by its name and labels as they are printed.
func (c *Conclave) Metrics(ctx context.Context) (map[string]float64, error) {
	c.scrapes.Add(1)
	text, err := c.inspect(ctx, "/metrics")
	series := map[string]float64{}
	for line := range bytes.Lines(text) {
		if at := bytes.LastIndexByte(line, ' '); at > 0 && line[0] != '#' {
			series[string(line[:at])], _ = strconv.ParseFloat(string(bytes.TrimSpace(line[at:])), 64)
		}
	}
	return series, err
}

// Collected is Metrics just after a garbage collection, so that the heap is what is live.
func (c *Conclave) Collected(ctx context.Context) (map[string]float64, error) {
	if _, err := c.inspect(ctx, "/debug/pprof/heap?gc=1"); err != nil {
		return nil, err
	}
	return c.Metrics(ctx)
}

// Settle waits until no job is due. The queues are read one by one, so it takes two looks.
func (c *Conclave) Settle(ctx context.Context) error { return c.settle(ctx, 0) }

func (c *Conclave) settle(ctx context.Context, pause time.Duration) error {
	quiet := 0
	return Until(ctx, "the backlog is empty", func() (bool, error) {
		time.Sleep(pause)
		series, err := c.Metrics(ctx)
		quiet++
		for name, value := range series {
			if strings.HasPrefix(name, "conclave_queue_backlog") && value > 0 {
				quiet = 0
			}
		}
		return quiet == 2 && err == nil, err
	})
}

var profileCount atomic.Int64

// Profiled runs work. If the Rig keeps profiles, it writes NAME-N.pprof for each two seconds of it, and then
// NAME.allocs.
func (c *Conclave) Profiled(ctx context.Context, name string, work func() error) error {
	if c.rig.Profiles == "" {
		return work()
	}
	save := func(path, file string) error {
		profile, err := c.inspect(ctx, "/debug/pprof/"+path)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(c.rig.Profiles, strings.ToLower(file)), profile, 0o600)
	}
	var done atomic.Bool
	var profiler errgroup.Group
	profiler.Go(func() (err error) {
		for err == nil && !done.Load() {
			err = save("profile?seconds=2", fmt.Sprintf("%s-%d.pprof", name, profileCount.Add(1)))
		}
		return err
	})
	err := work()
	done.Store(true)
	return errors.Join(err, profiler.Wait(), save("allocs", name+".allocs"))
}
