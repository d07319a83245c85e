package turns

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestPagesOfOffersAreTheWantedOnesInOrder(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	wants := func(a *thread.Audience) bool { return a.RepoID != 0 }
	for range 200 {
		b, repos, limit := newBoard(), 1+r.Int64N(12), 1+r.IntN(8)
		var want, got []string
		for i := range r.IntN(40) {
			audience := &thread.Audience{Kind: thread.KindReview, RepoID: r.Int64N(repos)}
			member := Offer(strconv.Itoa(i), time.Unix(r.Int64N(20), 0), audience).Member
			if b.add(member); wants(audience) {
				want = append(want, member)
			}
		}
		slices.Sort(want)
		cursor := ""
		for page := range slices.Chunk(want, limit) {
			got = got[:0]
			for _, o := range b.after(cursor, limit, wants) {
				got = append(got, o.member)
			}
			if !slices.Equal(got, page) {
				t.Fatalf("after %q:\n got %q\nwant %q", cursor, got, page)
			}
			cursor, _, _ = strings.Cut(got[len(got)-1], " ")
		}
	}
}

func TestTheShelvesAreSearchedOnceForEachWish(t *testing.T) {
	t.Parallel()
	b, looks := newBoard(), 0
	seek := func(slug string, wanted int64) *seeker {
		k := newSeeker(nil, wire.ClaimRequest{})
		k.key.slug, k.wants = slug, func(a *thread.Audience) bool { looks++; return a.RepoID == wanted }
		return k
	}
	b.add(Offer("1-1", time.Unix(0, 0), &thread.Audience{RepoID: 1}).Member)
	for range 10 {
		b.take(seek("idle", 2))
	}
	if looks != 1 {
		t.Errorf("%d looks at one shelf", looks)
	}
	failing := seek("busy", 1)
	failing.failing[1] = true
	if b.take(failing) != nil || b.take(seek("busy", 1)) == nil {
		t.Error("a seeker that passes an offer over keeps it from the next")
	}
}
