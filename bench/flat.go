package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/thread"
)

const (
	fewThreads  = 1000
	idlePolls   = 1000
	readPasses  = 100
	writePasses = 40
)

// crowd is a server with many threads, 50 harnesses and idle long polls. One thread in 20 is green, half of those are
// merged, and all the rest are on offer, which is what costs memory.
type crowd struct {
	*scene
	threads                         int
	admin, first, second, ofOneTeam *rig.Conn
	tokens                          []string // of those four
	stopPolls                       func() error
}

func (c *crowd) gather(ctx context.Context) error {
	tokens, err := c.Reviewers(ctx, 9)
	if err != nil {
		return err
	}
	scoped, err := c.Join(ctx, "of-one-team", thread.Grant{Repos: []string{"team-3/*"}})
	if err != nil {
		return err
	}
	green := c.threads / 20
	err = steps(
		func() error { return c.agree(ctx, tokens, 0, green) },
		func() error { return c.merge(ctx, 0, green/2) },
		func() error { return c.open(ctx, green, c.threads) })
	if err != nil {
		return err
	}
	c.tokens = []string{rig.AdminToken, tokens[0], tokens[1], scoped}
	c.stopPolls, err = c.idle(ctx, 40, idlePolls)
	return err
}

// connect makes new connections, since the server closes those that have been idle for long.
func (c *crowd) connect(ctx context.Context) error {
	conns, err := c.dial(ctx, c.tokens...)
	if err != nil {
		return err
	}
	c.admin, c.first, c.second, c.ofOneTeam = conns[0], conns[1], conns[2], conns[3]
	return c.SignIn(ctx, c.admin)
}

func (b *bench) flat(ctx context.Context) error {
	return b.onEachStore(func(store rig.Store) (err error) {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		small, large := &crowd{threads: fewThreads}, &crowd{threads: max(b.threads, fewThreads)}
		for _, c := range []*crowd{large, small} {
			if c.scene, err = b.stage(ctx, store); err != nil {
				return err
			}
			defer c.Close()
			if err := c.gather(ctx); err != nil {
				return err
			}
		}
		at := fmt.Sprintf(" at %s threads", figure(float64(large.threads)))
		like := comparison{store: string(store), against: "at " + figure(fewThreads), target: atMost(1.25)}
		var reads, writes, pages []comparison
		twins := func(passes int, few, many script) ([]comparison, error) {
			if err := errors.Join(small.connect(ctx), large.connect(ctx)); err != nil {
				return nil, err
			}
			return b.twins(passes, few, many, like)
		}
		err = large.Profiled(ctx, "flat-"+string(store), func() (err error) {
			if reads, err = twins(readPasses, small.reads, large.reads); err != nil {
				return err
			}
			if writes, err = twins(writePasses, small.writes(ctx), large.writes(ctx)); err != nil {
				return err
			}
			like.target = atMost(2)
			pages, err = twins(readPasses/2, small.pages, large.pages)
			return err
		})
		if err != nil {
			return err
		}
		b.worst("Calls"+at, append(reads, writes...))
		b.worst("Pages"+at, pages)
		series, err := large.Collected(ctx)
		b.count("Live heap and stacks"+at, string(store), (series[liveHeap]+series["go_memstats_stack_inuse_bytes"])/megabyte, " MB", atMost(256))
		return errors.Join(err, small.stopPolls(), large.stopPolls())
	})
}

func (c *crowd) pages(w *stopwatch) {
	// Each of these is as full on the small server as on the large one.
	for _, path := range []string{"/", "/threads?state=open", "/threads?state=resolved", "/threads?q=export", "/threads?q=nowhere", "/harnesses"} {
		w.time("`"+path+"`", get(c.admin, path))
	}
	w.time("`/threads/ID`", get(c.admin, "/threads/"+rig.Pull{Index: 1}.Thread()))
}

func (c *crowd) reads(w *stopwatch) {
	old := rig.Pull{Index: 1}
	for _, path := range []string{
		"/v1/threads", "/v1/threads?state=resolved&limit=20", "/v1/threads?repo=team-3/service-3&limit=5",
		"/v1/harnesses", "/v1/halts", "/v1/roster/events", "/v1/parked", "/v1/me", "/readyz",
	} {
		w.time("`"+path+"`", get(c.admin, path))
	}
	w.time("`/v1/threads?pr_url=`", get(c.admin, "/v1/threads?pr_url="+url.QueryEscape(c.hub.URL+old.Path())))
	w.time("`/v1/threads?claimable=true`", get(c.first, "/v1/threads?claimable=true"))
	w.time("`/v1/threads`, for one team", get(c.ofOneTeam, "/v1/threads?limit=40"))
	w.time("`/v1/threads/ID`", get(c.admin, "/v1/threads/"+old.Thread()))
	w.time("`/v1/threads/ID/events`", get(c.admin, "/v1/threads/"+old.Thread()+"/events"))
	w.time("MCP `list_threads`", func() error { return c.admin.Tool("list_threads", "{}") })
	w.time("MCP `get_thread`", func() error { return c.admin.Tool("get_thread", fmt.Sprintf(`{"thread_id":%q}`, old.Thread())) })
}

func (c *crowd) writes(ctx context.Context) script {
	return func(w *stopwatch) { c.changePull(ctx, w) }
}

// changePull takes a new pull request through every call that changes one. What a call leaves to jobs is done before the
// next, so that each is timed alone.
func (c *crowd) changePull(ctx context.Context, w *stopwatch) {
	pull := rig.Pull{Index: c.threads}
	c.threads++
	call := func(name string, step func() error) {
		w.time(name, step)
		w.untimed(name, func() error { return c.Settle(ctx) })
	}
	delivery, path := pull.Delivery("opened"), "/v1/threads/"+pull.Thread()
	ruling := fmt.Sprintf(`{"head_sha":%q,"reason":"The release is due."}`, pull.Head())
	var turn rig.Turn
	call("a delivery", func() (err error) { _, err = c.admin.Send(delivery); return err })
	call("announce", post(c.admin, "/v1/threads", fmt.Sprintf(`{"pr_url":%q}`, c.hub.URL+pull.Path())))
	call("claim", func() (err error) { turn, err = c.first.Claim(pull.Thread()); return err })
	call("diff", get(c.first, "/v1/turns/"+turn.ID+"/diff"))
	call("heartbeat", post(c.first, "/v1/turns/"+turn.ID+"/heartbeat", ""))
	call("submit", func() error { return c.first.Submit(turn, raising(1, thread.Major, "the export")) })
	call("dismiss", post(c.admin, path+"/findings/F1/dismiss", `{"reason":"The upload is idempotent."}`))
	call("restart", post(c.admin, path+"/review", ruling))
	call("place", post(c.admin, path+"/placements", `{"harness":"reviewer-0","idempotency_key":"once"}`))
	call("override", post(c.admin, path+"/override", ruling))
	call("next", func() (err error) { turn, err = c.second.Next(0); return err })
	call("release", post(c.second, "/v1/turns/"+turn.ID+"/release", `{"reason":"Out of time."}`))
	call("invite", post(c.admin, "/v1/invites", `{"family":"new","repos":["*/*"]}`))
	w.time("`/metrics`", func() (err error) { _, err = c.Metrics(ctx); return err })
}
