package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/thread"
)

// linear is what ten times the input may cost, with a quarter for noise.
var linear = atMost(12.5)

// inMB marks a step's figure as memory.
const inMB = ", memory"

const sweepStep = "sweep 100 repositories"

// part sets up some steps on the usual input times scale. What it passes to later is run at the end.
type part func(ctx context.Context, store rig.Store, scale int, later func(func())) (script, error)

// breadth times each interface on its usual input and on ten times that.
func (b *bench) breadth(ctx context.Context) error {
	return b.onEachStore(func(store rig.Store) error {
		var all []comparison
		for _, p := range []struct {
			passes int
			part   part
		}{{5, b.longReview}, {1, b.wholeStore}, {1, b.gitProxy}, {1, b.sweep}} {
			some, err := b.grow(ctx, store, p.passes, p.part)
			if err != nil {
				return err
			}
			all = append(all, some...)
		}
		for i := range all {
			if strings.HasSuffix(all[i].work, inMB) {
				all[i].unit = " MB"
			}
			if all[i].work == sweepStep {
				b.count("Capacity: repositories swept in five minutes", string(store), 100*milliseconds(5*time.Minute)/median(all[i].ours), "", target{})
			}
		}
		b.worst("Ten times the input", all)
		return nil
	})
}

func (b *bench) grow(ctx context.Context, store rig.Store, passes int, p part) ([]comparison, error) {
	ctx, hangUp := context.WithCancel(ctx)
	ends := []func(){hangUp}
	defer func() {
		for _, end := range ends {
			end()
		}
	}()
	var scripts [2]script
	for i, scale := range []int{1, 10} {
		var err error
		if scripts[i], err = p(ctx, store, scale, func(end func()) { ends = append(ends, end) }); err != nil {
			return nil, err
		}
	}
	return b.twins(passes, scripts[0], scripts[1], comparison{store: string(store), against: "a tenth", target: linear})
}

// cli runs a command as the admin.
func (b *bench) cli(ctx context.Context, c *rig.Conclave, args ...string) func() error {
	return func() error {
		env := append(slices.Clone(c.Env), "CONCLAVE_URL="+c.URL, "CONCLAVE_TOKEN="+rig.AdminToken)
		_, err := rig.Output(b.Command(ctx, env, append([]string{b.Binary}, args...)...))
		return err
	}
}

// allocating times a step, and notes what the server allocates for it and for the jobs that follow.
func allocating(ctx context.Context, w *stopwatch, c *rig.Conclave, name string, step func() error) {
	allocated := func() (total float64) {
		w.untimed(name, func() error {
			series, err := c.Metrics(ctx)
			total = series["go_memstats_alloc_bytes_total"] / megabyte
			return err
		})
		return total
	}
	before := allocated()
	w.time(name, step)
	w.untimed(name, func() error { return c.Settle(ctx) })
	w.add(name+inMB, allocated()-before)
}

// longReview is a review of 10 or 100 findings, through every interface.
func (b *bench) longReview(ctx context.Context, store rig.Store, scale int, later func(func())) (script, error) {
	s, err := b.stage(ctx, store)
	if err != nil {
		return nil, err
	}
	later(s.Close)
	tokens, err := s.Reviewers(ctx, 2)
	if err != nil {
		return nil, err
	}
	conns, err := s.dial(ctx, tokens[0], tokens[1], rig.AdminToken)
	if err != nil {
		return nil, err
	}
	first, second, admin := conns[0], conns[1], conns[2]
	review, opened := raising(10*scale, thread.Major, "the export"), 0
	return func(w *stopwatch) {
		pull, other := rig.Pull{Index: opened}, rig.Pull{Index: opened + 1}
		opened += 2
		var turn rig.Turn
		claim := func(c *rig.Conn, p rig.Pull) func() error {
			return func() (err error) { turn, err = c.Claim(p.Thread()); return err }
		}
		w.untimed("open", func() error {
			return steps(func() error { return s.open(ctx, pull.Index, opened) }, claim(first, pull))
		})
		allocating(ctx, w, s.Conclave, "submit 100 findings", func() error { return first.Submit(turn, review) })
		w.time("claim after them", claim(second, pull))
		w.time("get their thread", get(admin, "/v1/threads/"+pull.Thread()))
		allocating(ctx, w, s.Conclave, "their console page", get(admin, "/threads/"+pull.Thread()))
		w.time("`conclave show` them", b.cli(ctx, s.Conclave, "show", s.hub.URL+pull.Path()))
		w.time("MCP `get_thread` with them", func() error { return admin.Tool("get_thread", fmt.Sprintf(`{"thread_id":%q}`, pull.Thread())) })
		w.untimed("claim", claim(first, other))
		allocating(ctx, w, s.Conclave, "MCP `submit` them", func() error {
			return first.Tool("submit", fmt.Sprintf(`{"turn_id":%q,"submission":%s}`, turn.ID, review))
		})
	}, s.SignIn(ctx, admin)
}

// wholeStore is what reads all of 1,000 or 10,000 threads.
func (b *bench) wholeStore(ctx context.Context, store rig.Store, scale int, later func(func())) (script, error) {
	s, err := b.stage(ctx, store)
	if err != nil {
		return nil, err
	}
	later(s.Close)
	threads, backup := fewThreads*scale, filepath.Join(s.Dir, "backup")
	return func(w *stopwatch) {
		s.Stop()
		w.time("start on 10,000 threads", func() error { return s.Start(ctx) })
		w.add("start"+inMB, float64(s.Usage().Peak)/megabyte)
		w.time("`conclave threads`, 1,000 of them", b.cli(ctx, s.Conclave, "threads", "--limit", fmt.Sprint(threads/10)))
		allocating(ctx, w, s.Conclave, "`conclave audit verify`", b.cli(ctx, s.Conclave, "audit", "verify"))
		allocating(ctx, w, s.Conclave, "`conclave export`", b.cli(ctx, s.Conclave, "export", backup))
		w.untimed("import", func() error {
			empty, err := b.Unstarted(ctx, store, s.hub.URL)
			if err == nil {
				defer empty.Close()
				w.time("`conclave import`", b.cli(ctx, empty, "import", backup))
			}
			return err
		})
	}, s.open(ctx, 0, threads)
}

// gitProxy is a fetch of 1,000 or 10,000 files through the server.
func (b *bench) gitProxy(ctx context.Context, store rig.Store, scale int, later func(func())) (script, error) {
	s, err := b.simulate(ctx, store)
	if err != nil {
		return nil, err
	}
	later(s.Close)
	var turn rig.Turn
	repo, err := s.sim.CreateRepo(githubsim.RepoOptions{Name: "acme/shop", Files: source(1000*scale, 1, 0)})
	if err != nil {
		return nil, err
	}
	if _, err := s.openPull(ctx, repo, nil); err != nil {
		return nil, err
	}
	tokens, err := s.Reviewers(ctx, 1)
	if err != nil {
		return nil, err
	}
	err = rig.Spread(ctx, s.Addr, tokens, 1, func(c *rig.Conn, _ int) (err error) { turn, err = c.Next(60); return err })
	return func(w *stopwatch) {
		dir := filepath.Join(s.Dir, "fetched")
		w.untimed("git init", func() error {
			return steps(func() error { return os.RemoveAll(dir) }, func() error { return b.git(ctx, "init", "--quiet", "--bare", dir) })
		})
		allocating(ctx, w, s.Conclave, "fetch 10,000 files through the git proxy", func() error {
			return b.git(ctx, "-C", dir, "-c", "http.extraHeader=Authorization: Bearer "+tokens[0], "fetch", "--quiet",
				s.URL+"/v1/turns/"+turn.ID+"/repo.git", turn.HeadSHA)
		})
	}, err
}

// sweep is the one at a start, over 10 or 100 repositories that each have five open pull requests.
func (b *bench) sweep(ctx context.Context, store rig.Store, scale int, later func(func())) (script, error) {
	s, err := b.simulate(ctx, store, "CONCLAVE_SWEEP_INTERVAL=1h")
	if err != nil {
		return nil, err
	}
	later(s.Close)
	s.Stop()
	s.sim.SetWebhookURL("")
	repos := 10 * scale
	for i := range repos {
		repo, err := s.sim.CreateRepo(githubsim.RepoOptions{Name: fmt.Sprint("acme/service-", i)})
		for number := 1; number <= 5 && err == nil; number++ {
			_, err = repo.PutSynthetic(githubsim.SyntheticPull{Number: number})
		}
		if err != nil {
			return nil, err
		}
	}
	swept := func() error { return s.sweeps(ctx, repos) }
	start := func() error { s.Stop(); s.sim.ResetCalls(); return s.Start(ctx) }
	return func(w *stopwatch) {
		w.untimed("start", start)
		allocating(ctx, w, s.Conclave, sweepStep, swept)
	}, steps(start, swept, func() error { return s.Settle(ctx) })
}
