package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/thread"
)

const (
	soakPace     = 500 * time.Millisecond // between pull requests: about 170,000 a day
	soakReadings = 15
	soakPolls    = 100
)

// soak runs a mixed load on each store at once, and prints what the server holds over time. Any failed call ends it.
func (b *bench) soak(ctx context.Context, length time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	fmt.Print(cells("Store", "Minute", "Pull requests", "Live heap, MB", "Goroutines", "File descriptors", "Resident, MB"), "|---|---|---|---|---|---|---|\n")
	for _, store := range b.stores {
		group.Go(func() error {
			if err := b.soakOn(ctx, store, length); err != nil {
				return fmt.Errorf("%s: %w", store, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (b *bench) soakOn(ctx context.Context, store rig.Store, length time.Duration) error {
	// Each reading builds a heap profile, whose garbage would grow with the samples and pass for a leak.
	s, err := b.stage(ctx, store, "CONCLAVE_SWEEP_INTERVAL=30s", "GODEBUG=memprofilerate=0")
	if err != nil {
		return err
	}
	defer s.Close()
	tokens, err := s.Reviewers(ctx, 2)
	if err != nil {
		return err
	}
	stopPolls, err := s.idle(ctx, 10, soakPolls)
	if err != nil {
		return err
	}
	began, pulls := time.Now(), 0
	ticks := time.NewTicker(soakPace)
	defer ticks.Stop()
	for reading := 1; reading <= soakReadings && err == nil; reading++ {
		for ; err == nil && time.Since(began) < length/soakReadings*time.Duration(reading); pulls++ {
			<-ticks.C
			err = s.live(ctx, rig.Pull{Index: pulls}, tokens)
		}
		var series map[string]float64
		if err == nil {
			series, err = s.Collected(ctx)
		}
		if err == nil {
			fmt.Print(cells(string(store), figure(time.Since(began).Minutes()), figure(float64(pulls)), figure(series[liveHeap]/megabyte),
				figure(series["go_goroutines"]), figure(series["process_open_fds"]), figure(series["process_resident_memory_bytes"]/megabyte)))
		}
	}
	return errors.Join(err, stopPolls())
}

const liveHeap = "go_memstats_heap_alloc_bytes"

// live takes a pull request from opened to merged, every fourth by way of a finding and a fix, while people watch.
// Its connections are new, and a feed and a long poll are cut off at the end.
func (s *scene) live(ctx context.Context, pull rig.Pull, tokens []string) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	conns, err := s.dial(ctx, tokens[0], tokens[1], rig.AdminToken, rig.AdminToken)
	if err != nil {
		return err
	}
	first, second, person := conns[0], conns[1], conns[2]
	if _, err := conns[3].Feed(); err != nil {
		return err
	}
	deliver := func(action string) func() error {
		return func() error {
			_, err := person.Send(pull.Delivery(action))
			return err
		}
	}
	review := func(c *rig.Conn, review string) func() error {
		return func() error {
			turn, err := c.Next(60)
			if err != nil {
				return err
			}
			return steps(get(c, "/v1/turns/"+turn.ID+"/diff"), post(c, "/v1/turns/"+turn.ID+"/heartbeat", ""), func() error { return c.Submit(turn, review) })
		}
	}
	reviews := []func() error{review(first, rig.Approval), review(second, rig.Approval)}
	if pull.Index%4 == 0 {
		push := func() error { pull.Pushes++; return nil }
		reviews = []func() error{
			review(first, raising(1, thread.Major, "the export")), review(second, confirming),
			push, deliver("synchronize"), review(first, mended), review(second, mended),
		}
	}
	return steps(slices.Concat([]func() error{deliver("opened")}, reviews, []func() error{
		func() error { return s.hub.WaitChecks(ctx, 0, pull.Index+1) },
		deliver("closed"), get(person, "/v1/threads"),
		func() error { return person.Tool("get_thread", fmt.Sprintf(`{"thread_id":%q}`, pull.Thread())) },
		func() error { return s.SignIn(ctx, person) }, get(person, "/"), get(person, "/threads/"+pull.Thread()), get(person, "/harnesses"),
		first.Abandon,
	})...)
}

func get(c *rig.Conn, path string) func() error {
	return func() error { return c.Do(http.MethodGet, path, "") }
}

func post(c *rig.Conn, path, body string) func() error {
	return func() error { return c.Do(http.MethodPost, path, body) }
}

// dial opens a connection for each token, until ctx ends.
func (s *scene) dial(ctx context.Context, tokens ...string) (conns []*rig.Conn, err error) {
	conns = make([]*rig.Conn, len(tokens))
	for i, token := range tokens {
		if conns[i], err = rig.Dial(ctx, s.Addr, token); err != nil {
			return nil, err
		}
	}
	return conns, nil
}

// idle joins harnesses whose repositories have no work, and keeps so many long polls of theirs waiting until stop.
func (s *scene) idle(ctx context.Context, joined, polls int) (stop func() error, err error) {
	tokens := make([]string, polls)
	for i := range tokens {
		if i >= joined {
			tokens[i] = tokens[i%joined]
		} else if tokens[i], err = s.Join(ctx, fmt.Sprint("idle-", i), thread.Grant{Repos: []string{"quiet/*"}}); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	conns, err := s.dial(ctx, tokens...)
	var group errgroup.Group
	for _, c := range conns {
		group.Go(func() error {
			if err := c.Idle(); ctx.Err() == nil {
				return err
			}
			return nil
		})
	}
	return func() error {
		cancel()
		return group.Wait()
	}, err
}
