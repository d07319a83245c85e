package testbed

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Cart is the file that Open adds, at CartPath.
const (
	CartPath = "cart.go"
	Cart     = "package shop\n\nfunc Average(prices []int) int {\n\treturn sum(prices) / len(prices)\n}\n"
)

const patience = time.Minute

// Open opens a pull request on acme/shop that adds Cart, and waits until its thread knows of it.
func (b *Bed) Open() *githubsim.Pull {
	b.tb.Helper()
	files := githubsim.Files{CartPath: fmt.Sprintf("%s\n// change %d\n", Cart, len(b.Repo.Pulls()))}
	pull := simtest.Open(b.tb, b.Repo, githubsim.PullOptions{Title: "Add the average price", Files: files})
	b.Wait(pull, "")
	return pull
}

// ThreadID is the id of a pull request's thread.
func ThreadID(pull *githubsim.Pull) string {
	return thread.ID(pull.Info().Base.Repo.ID, pull.Number())
}

// Wait waits until the thread is at the pull request's present head and in a state such as "open/waiting", or in any
// for "".
func (b *Bed) Wait(pull *githubsim.Pull, state string) (found *wire.Thread) {
	b.tb.Helper()
	b.Eventually("the thread is "+state, func() error {
		t, err := b.Admin.Thread(b.tb.Context(), ThreadID(pull))
		if err == nil && (t.HeadSHA != pull.Head() || state != "" && State(t) != state) {
			err = fmt.Errorf("it is %s at %s", State(t), t.HeadSHA)
		}
		found = t
		return err
	})
	return found
}

// State is a thread's state and reason, as in "open/waiting".
func State(t *wire.Thread) string { return t.State + "/" + t.Reason }

// Eventually waits for something that gives no signal. If it never holds, the test fails with its last error.
func (b *Bed) Eventually(what string, check func() error) {
	b.tb.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			b.tb.Fatalf("waited in vain until %s: %v", what, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Settle waits until GitHub's deliveries are in and the server has no job due, so that a test can assert that
// something did not happen. It does not return while a job keeps failing. It waits for neither a sweep that has failed
// nor those of a server that sweeps every second.
func (b *Bed) Settle() {
	b.tb.Helper()
	quiet := 0 // the queues are read one by one, so a job can slip from one to another between two looks
	b.Eventually("the server is idle", func() error {
		simtest.Flush(b.tb, b.Sim) // at each look, since the server's own writes are delivered too
		if err := cmp.Or(b.sweeping(b.Server), b.working()); err != nil {
			quiet = 0
			return err
		}
		if quiet++; quiet < 3 {
			return errors.New("it has only just become idle")
		}
		return nil
	})
}

func (b *Bed) working() error {
	for _, queue := range jobs.Queues {
		if stats, err := jobs.Stats(b.tb.Context(), b.Store, queue); err != nil || stats.Backlog > 0 && queue != jobs.Sweep {
			return fmt.Errorf("%s has %d jobs (%w)", queue, stats.Backlog, err)
		}
	}
	return nil
}

// awaitFirstSweep keeps the sweep that every server starts with from finding what a test does next.
func (b *Bed) awaitFirstSweep(s *Server) {
	b.tb.Helper()
	b.Eventually("the first sweep is over", func() error { return b.sweeping(s) })
}

func (b *Bed) sweeping(s *Server) error {
	if s.sweepsOften {
		return nil
	}
	// Far enough ahead for a step that is added during this look, and not so far as a first retry.
	soon := jobs.Mark(jobs.Sweep, "", "", s.Store.Now().Add(750*time.Millisecond))
	if due, err := s.Store.Range(b.tb.Context(), store.Range{Index: soon.Index, Before: soon.Member}); err != nil || len(due) > 0 {
		return fmt.Errorf("the sweep has the steps %q (%w)", due, err)
	}
	return nil
}
