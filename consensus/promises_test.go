package consensus_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// TestPromises holds every property over the same histories. That a refusal changes nothing is checked by world.do.
func TestPromises(t *testing.T) {
	histories(t,
		greenMeansThisHeadWasReviewed,
		oneTurnAtATimeAndNoDeadlock,
		nobodyJudgesTheirOwnWork,
		turnsAreBounded,
		thereIsNeverAFourthFailedRound,
		offerAgreesWithClaim,
		nothingChangesBeforeNextChange,
		threadSurvivesTheStore,
	)
}

func takesTurn(c command) bool {
	return slices.Contains([]string{"claim", "abandon", "approve", "object", "advise"}, c.verb)
}

func greenMeansThisHeadWasReviewed(h *history) func() {
	return func() {
		l, j := &h.ledger, h.judge()
		if l.unsure {
			return
		}
		for i, f := range l.findings {
			if got, want := string(j.Gate.Findings[i].Status), l.status(f, l.round(), h.policy.Quorum); got != want {
				h.rt.Fatalf("%s is %s, want %s", thread.FindingID(i), got, want)
			}
		}
		round := l.current()
		may := !l.closed && (round.overridden || l.agreed(round.carriesFrom, &h.policy))
		must := !l.closed && (round.overridden || !h.offline && l.agreed(l.round(), &h.policy))
		if j.Green() && !may || must && !j.Green() {
			h.rt.Fatalf("the thread is %s; may be green: %t, must be: %t", j.Reason, may, must)
		}
	}
}

func oneTurnAtATimeAndNoDeadlock(h *history) func() {
	h.watch(func(c command) {
		if holder := h.ledger.holder; takesTurn(c) && holder != "" && (c.verb == "claim" || c.word(0) != holder) {
			h.rt.Fatalf("%s took a turn while %s held one", c.word(0), holder)
		}
	})
	return func() {
		holder := ""
		if live := h.t.Turns.Live; live != nil {
			holder = live.Harness
		}
		if holder != h.ledger.holder {
			h.rt.Fatalf("the turn is held by %q, want %q", holder, h.ledger.holder)
		}
		// Should every harness die now, a lease later the thread is decided, or a newcomer can take it.
		later, newcomer := h.after(lease), &thread.Harness{Slug: "new", Grant: h.roster.Harnesses["ann"].Grant}
		newcomer.Family = "new"
		j := later.judge()
		err := j.CheckClaim(later.t, newcomer, h.roster, later.now)
		if later.t.Turns.Live != nil || j.State == consensus.Open && !h.offline && len(h.roster.Halts) == 0 && err != nil {
			h.rt.Fatalf("a lease later the thread is %s and a newcomer gets %v", j.Reason, err)
		}
	}
}

// after is a copy of the world in which only time has passed.
func (w *world) after(d time.Duration) *world {
	later := *w
	later.t, later.now = w.restore(w.snapshot()), w.now.Add(d)
	consensus.Advance(later.t, later.roster, later.now)
	return &later
}

func nobodyJudgesTheirOwnWork(h *history) func() {
	h.watch(func(c command) {
		judges := takesTurn(c) && c.verb != "abandon" || c.verb == "resolve"
		if judges && !h.ledger.separate(c.word(0)) {
			h.rt.Fatalf("%s judged the work of %v", c.word(0), h.ledger.authors)
		}
	})
	return func() {
		heard := h.offered()
		for _, v := range h.judge().Voices {
			if v.Approves {
				heard = append(heard, v.Review.Harness)
			}
		}
		for _, slug := range heard {
			if !h.ledger.separate(slug) || slices.Contains(h.ledger.revoked, slug) {
				h.rt.Fatalf("%s approves or is offered the work of %v; revoked: %v", slug, h.ledger.authors, h.ledger.revoked)
			}
		}
	}
}

func turnsAreBounded(h *history) func() {
	l, last := &h.ledger, "" // the family that reviewed last, if nothing has happened since
	h.watch(func(c command) {
		if takesTurn(c) && l.holder == "" {
			limit := max(5, 2*h.policy.Quorum+1)
			if l.spent >= h.policy.MaxTurns || l.reviews() >= limit || family(c.word(0)) == last {
				h.rt.Fatalf("%s got a turn after %d turns and %d reviews, the last by %q", c.word(0), l.spent, l.reviews(), last)
			}
		}
		if last = ""; l.holder == "" && (c.verb == "approve" || c.verb == "object") {
			last = family(c.word(0))
		}
	})
	return func() {
		if h.judge().Reason == consensus.Consensus {
			l.spent = 0
		}
	}
}

func thereIsNeverAFourthFailedRound(h *history) func() {
	l, failed := &h.ledger, 0
	h.watch(func(c command) {
		leaves := c.verb == "push" && c.word(0) != l.current().head || c.verb == "retarget" && c.word(0) != l.current().base
		switch {
		case c.verb == "restart":
			failed = 0
		case leaves && !l.unsure && slices.ContainsFunc(l.findings, h.failsRound):
			failed++
		case takesTurn(c) && l.holder == "" && failed >= 3 && h.policy.RoundCeiling == thread.CeilingAll:
			h.rt.Fatalf("%s got a turn after %d failed rounds", c.word(0), failed)
		}
	})
	return func() {
		if h.judge().Reason == consensus.Consensus {
			failed = 0
		}
	}
}

func (h *history) failsRound(f *ledgerFinding) bool {
	l := &h.ledger
	for _, v := range l.standingVotes(f, l.round()) {
		if v.choice == "confirm" && v.round == l.round() {
			return f.blocking && l.status(f, l.round(), h.policy.Quorum) == "open"
		}
	}
	return false
}

func offerAgreesWithClaim(h *history) func() {
	return func() { checkOfferAgreesWithClaim(h.world) }
}

func nothingChangesBeforeNextChange(h *history) func() {
	return func() {
		quiet := 1000 * time.Hour
		if next := h.judge().NextChange(h.t, h.now); !next.IsZero() {
			quiet = next.Sub(h.now) - time.Nanosecond
		}
		later := h.after(quiet)
		if got, want := outcome(later, nil), outcome(h.world, nil); quiet < 0 || got != want || later.snapshot() != h.snapshot() {
			h.rt.Fatalf("within %s, %q became %q with events %v", quiet, want, got, later.t.Events)
		}
	}
}

func threadSurvivesTheStore(h *history) func() {
	return func() {
		if h.step != steps-1 { // the end is enough, since a thread keeps its past
			return
		}
		record, err := store.Encode(h.t)
		if err != nil {
			h.rt.Fatal(err)
		}
		var decoded, standard thread.Thread
		if err := store.Decode(record, &decoded); err != nil {
			h.rt.Fatal(err)
		}
		if err := json.Unmarshal(record[1:], &standard); err != nil {
			h.rt.Fatal(err)
		}
		if !reflect.DeepEqual(decoded, standard) {
			h.rt.Fatalf("encoding/json reads the record differently:\n%s", record[1:])
		}
		if diff := cmp.Diff(h.t, &decoded, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(thread.Thread{}, "Events")); diff != "" {
			h.rt.Fatalf("the store lost (-before +after):\n%s", diff)
		}
	}
}
