package turns_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// cutOff is a desk whose store answers neither a claim nor the first release.
type cutOff struct {
	turns.Desk
	tried    bool
	released chan string
}

func (*cutOff) Owns(string) bool { return true }

func (*cutOff) Claim(context.Context, *roster.Caller, string, turns.Start) (*wire.Turn, error) {
	return &wire.Turn{ID: "the-turn"}, store.ErrUnavailable
}

func (d *cutOff) Release(_ context.Context, _ *roster.Caller, id turns.ID, _ string, excused bool) error {
	if !d.tried || !excused {
		d.tried = true
		return store.ErrUnavailable
	}
	d.released <- id.Text
	return nil
}

func TestAClaimWithNoAnswerIsGivenBackOnceTheStoreIs(t *testing.T) {
	t.Parallel()
	s, desk := storetest.Bolt(t), &cutOff{released: make(chan string, 1)}
	service := turns.New(s, roster.New(s, ""), turns.Limits{}, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	service.AddDesk(desk)
	follow, err := service.Follow(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var following sync.WaitGroup
	following.Go(follow)
	t.Cleanup(following.Wait)

	caller := &roster.Caller{Harness: &thread.Harness{Slug: "ada"}, Joined: true}
	if turn, err := service.Claim(t.Context(), caller, "1-1", wire.ClaimRequest{}); turn != nil || !errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("the claim got %v, %v", turn, err)
	}
	select {
	case id := <-desk.released:
		if id != "the-turn" {
			t.Errorf("released %s", id)
		}
	case <-time.After(time.Minute):
		t.Error("the turn was left to expire")
	}
}
