package consensus_test

import (
	"testing"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/thread"
)

// played is a world in which every command was accepted.
func played(t *testing.T, lines ...string) *world {
	t.Helper()
	w := newWorld(t)
	for _, line := range lines {
		if err := w.do(line); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
	return w
}

func TestNewsInTheSameSecondIsInDoubtIfItContradicts(t *testing.T) {
	w := played(t, "open", "labels a b")
	for name, c := range map[string]struct {
		change      func(*thread.Pull)
		contradicts bool
	}{
		"title":       {func(p *thread.Pull) { p.Title = "Another" }, false},
		"label order": {func(p *thread.Pull) { p.Labels = []string{"b", "a"} }, false},
		"labels":      {func(p *thread.Pull) { p.Labels = nil }, true},
		"head":        {func(p *thread.Pull) { p.HeadSHA = sha("h2") }, true},
		"base":        {func(p *thread.Pull) { p.BaseRef = "release" }, true},
		"draft":       {func(p *thread.Pull) { p.Draft = true }, true},
		"closed":      {func(p *thread.Pull) { p.Closed = true }, true},
		"merged":      {func(p *thread.Pull) { p.Merged = true }, true},
	} {
		for _, after := range []time.Duration{-time.Second, 0, time.Second} {
			news := w.pull
			c.change(&news)
			news.UpdatedAt = news.UpdatedAt.Add(after)
			doubt, stale := consensus.InDoubt(w.t, &news), consensus.Stale(w.t, &news)
			if doubt != (c.contradicts && after == 0) || stale != (after < 0) {
				t.Errorf("%s, %s later: in doubt %t, stale %t", name, after, doubt, stale)
			}
		}
	}
}

func TestTheFirstNewsIsAlwaysTaken(t *testing.T) {
	for _, at := range []time.Time{{}, time.Time{}.Add(-time.Second), start} {
		news := &thread.Pull{HeadSHA: sha("h1"), UpdatedAt: at}
		if consensus.InDoubt(&thread.Thread{}, news) || consensus.Stale(&thread.Thread{}, news) {
			t.Errorf("news of %s is in doubt or stale", at)
		}
	}
}

func TestOnlyNewsOfWhoPushedHasTheTermsReadAgain(t *testing.T) {
	for line, read := range map[string]bool{
		"pusher h1 dev": true, "commits by=Dev verified": true, "missed h1": true,
		"pusher h1 other": false, "commits by=other": false, "missed h2": false,
	} {
		if w := played(t, "open", "github down", line); w.t.Terms.Read != read {
			t.Errorf("%s: want read=%t", line, read)
		}
	}
}
