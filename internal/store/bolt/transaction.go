package bolt

import (
	"fmt"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// keptKeys bounds the maps that are used again, since clearing one takes as long as it was ever large.
const keptKeys = 2048

// transaction gathers the changes of a group of commits, each seeing the ones before it. Nobody else sees them until
// they are durable.
type transaction struct {
	below   *view
	now     time.Time
	fed     uint64 // the feed's last position, once it is needed
	changes []change
	staged  [tables]map[string][]byte
	pending map[string]turnlock.Lease // the locks that the commit just admitted will change
}

// begin empties the transaction, and keeps its memory.
func (t *transaction) begin(below *view, now time.Time) {
	clear(t.changes)
	t.below, t.now, t.fed, t.changes = below, now, 0, t.changes[:0]
	for i, staged := range t.staged {
		if staged == nil || len(staged) > keptKeys {
			t.staged[i] = map[string][]byte{}
		} else {
			clear(staged)
		}
	}
}

func (t *transaction) get(in table, key string) []byte {
	if value, changed := t.staged[in][key]; changed {
		return value
	}
	return t.below.get(in, key)
}

func (t *transaction) set(in table, key string, value []byte) {
	t.staged[in][key] = value
	t.changes = append(t.changes, change{in, key, value})
}

// admit tests c's checks and locks. It writes nothing, so a refusal leaves nothing to undo.
func (t *transaction) admit(c *store.Commit) error {
	for _, check := range c.Checks {
		if store.Version(number(t.get(records, check.Key))) != check.Version {
			return fmt.Errorf("%s: %w", check.Key, store.ErrConflict)
		}
	}
	clear(t.pending)
	for _, op := range c.Locks {
		current, changed := t.pending[op.Key]
		if !changed {
			current = decodeLease(t.get(leases, op.Key))
		}
		next, err := op.Apply(current, t.now)
		if err != nil {
			return fmt.Errorf("%s: %w", op.Key, err)
		}
		if next != current {
			t.pending[op.Key] = next
		}
	}
	return nil
}

// apply writes the commit that was just admitted.
func (t *transaction) apply(c *store.Commit, id store.Version) {
	for key, lease := range t.pending {
		if lease.Live(t.now) {
			t.set(leases, key, encodeLease(lease))
		} else {
			t.set(leases, key, nil)
		}
	}
	for _, put := range c.Puts {
		t.set(records, put.Key, numbered(uint64(id), put.Value))
	}
	for _, key := range c.Deletes {
		t.set(records, key, nil)
	}
	for _, e := range c.Removes {
		if key := entryKey(e.Index, e.Member); t.get(indexes, key) != nil {
			t.set(indexes, key, nil)
		}
	}
	for _, e := range c.Adds {
		if key := entryKey(e.Index, e.Member); t.get(indexes, key) == nil {
			t.set(indexes, key, []byte{})
		}
	}
	for _, value := range c.Feed {
		if t.fed == 0 {
			t.fed = t.below.feedEnd()
		}
		t.fed++
		t.changes = append(t.changes, change{feed, feedKey(t.fed), append([]byte{}, value...)})
	}
}
