package journal

import (
	"testing"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/thread"
)

func TestAnEventRewrittenWithItsHashStillBreaksTheChain(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s store.Store) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		// The middle one shows at the link after it, and the last against the record.
		for chain, seq := range map[string]int{"last": 3, "middle": 2} {
			doc, c := &Doc[struct{}]{Key: chain}, &store.Commit{}
			_, err := doc.Stage(c, []thread.Event{{Detail: "one"}, {Detail: "two"}, {Detail: "three"}}, nil)
			must(err)
			must(s.Commit(t.Context(), c))
			must(store.Edit(t.Context(), s, linkKey(chain, seq), func(l *link, _ *store.Commit) error {
				l.Event = []byte(`{"detail":"forged"}`)
				l.Hash = hash(chain, seq, l.Prev, l.Event)
				return nil
			}))
		}
		audit, err := Verify(t.Context(), s)
		must(err)
		if len(audit.Broken) != 2 || audit.Broken[0].Seq != 3 || audit.Broken[1].Seq != 3 {
			t.Errorf("the broken links are %+v", audit.Broken)
		}
	})
}
