package bolt

import (
	"fmt"
	"slices"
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
	tallies tallies
	now     time.Time
	frame   []byte // the changes, as the log will hold them
	fed     uint64 // the feed's last position, once it is needed
	changes []change
	staged  [tables]map[string][]byte
	pending map[string]turnlock.Lease // the locks that the commit just admitted will change
}

// begin empties the transaction, and keeps its memory. Its frame goes into room, as far as that reaches.
func (t *transaction) begin(below *view, room []byte, now time.Time) {
	clear(t.changes)
	t.below, t.now, t.fed, t.changes = below, now, 0, t.changes[:0]
	t.frame = slices.Grow(room[:0], frameHeader)[:frameHeader]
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

// set stages a value that is made of these parts, or without any a deletion.
func (t *transaction) set(in table, key string, parts ...[]byte) {
	var c change
	t.frame, c = appendChange(t.frame, in, key, parts...)
	if t.changes = append(t.changes, c); in != feed {
		t.staged[in][key] = c.value
	}
}

// has spares the search for a member that sorts after all others, as one that starts with the time mostly does.
func (t *transaction) has(e store.Entry, key string) bool {
	if value, changed := t.staged[indexes][key]; changed {
		return value != nil
	}
	tally := t.tallies[e.Index]
	return tally != nil && e.Member <= tally.highest && t.below.get(indexes, key) != nil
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
func (t *transaction) apply(c *store.Commit) {
	for key, lease := range t.pending {
		if lease.Live(t.now) {
			t.set(leases, key, encodeLease(lease))
		} else {
			t.set(leases, key)
		}
	}
	version := numbered(uint64(c.ID()), nil)
	for _, put := range c.Puts {
		t.set(records, put.Key, version, put.Value)
	}
	for _, key := range c.Deletes {
		t.set(records, key)
	}
	for _, e := range c.Removes {
		if key := entryKey(e.Index, e.Member); t.has(e, key) {
			t.set(indexes, key)
		}
	}
	for _, e := range c.Adds {
		if key := entryKey(e.Index, e.Member); !t.has(e, key) {
			t.set(indexes, key, []byte{})
		}
	}
	for _, value := range c.Feed {
		if t.fed == 0 {
			t.fed = t.below.feedEnd()
		}
		t.fed++
		t.set(feed, feedKey(t.fed), value)
	}
}
