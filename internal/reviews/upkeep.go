package reviews

import (
	"context"
	"iter"
	"strings"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/store"
)

// InState loads, one by one, every thread that was last stored in a state.
func (s *Service) InState(ctx context.Context, state consensus.State) iter.Seq2[*Judged, error] {
	return func(yield func(*Judged, error) bool) {
		for member, err := range store.Members(ctx, s.Store, store.Range{Index: stateIndex(state, 0)}) {
			var found []*Judged
			if err == nil {
				found, err = s.Load(ctx, listedID(member))
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if len(found) > 0 && !yield(found[0], nil) {
				return
			}
		}
	}
}

// Owner is the id of the thread below whose Key a key lies, or "".
func Owner(key string) string {
	rest, ours := strings.CutPrefix(key, keyPrefix)
	if id, _, below := strings.Cut(rest, "/"); ours && below {
		return id
	}
	return ""
}

// Version is that of the thread's record.
func (j *Judged) Version() store.Version { return j.doc.Version }

// Erase adds to c the removal of the thread's record and index entries, if it is still as it was judged.
func (j *Judged) Erase(c *store.Commit) { j.doc.Erase(c) }
