package turns

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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
