package repos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
)

func TestNewestIsTheHighestMembersInScopeHoweverTheyAreSpread(t *testing.T) {
	t.Parallel()
	const known = 40
	s, r, c := storetest.Bolt(t), rand.New(rand.NewPCG(3, 4)), &store.Commit{}
	indexes := []func(int64) string{func(id int64) string { return fmt.Sprint("a/", id) }, func(id int64) string { return fmt.Sprint("b/", id) }}
	repoOf := func(member string) int64 {
		id, _ := strconv.ParseInt(member[5:], 10, 64)
		return id
	}
	var all []string
	for age := range 2000 {
		id, index := 1+r.Int64N(1+r.Int64N(known)), indexes[r.IntN(2)] // a few repositories have most
		member := fmt.Sprintf("%04d_%d", 2000-age, id)
		c.Add(store.Entry{Index: index(0), Member: member}, store.Entry{Index: index(id), Member: member}, store.Entry{Index: presentIndex, Member: member[5:]})
		all = append(all, member)
	}
	if err := s.Commit(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	for range 500 {
		var scope Scope
		for _, i := range r.Perm(known)[:1+r.IntN(known)] {
			scope.IDs = append(scope.IDs, int64(i+1))
		}
		slices.Sort(scope.IDs)
		cursor, limit := all[r.IntN(len(all))], 1+r.IntN(60)
		want := slices.DeleteFunc(slices.Clone(all), func(member string) bool { return member >= cursor || !scope.Has(repoOf(member)) })
		got, err := New(s, nil, Defaults{}).Newest(t.Context(), scope, indexes, repoOf, cursor, limit)
		if want = want[:min(len(want), limit)]; err != nil || !slices.Equal(got, want) {
			t.Fatalf("%d before %s in %v:\n got %v (%v)\nwant %v", limit, cursor, scope.IDs, got, err, want)
		}
	}
}
