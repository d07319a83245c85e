package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/turnlock"
)

// MaxKeyBytes bounds a record's or a lock's key, and an index's name and member together.
const MaxKeyBytes = 32_000

// Validate refuses a commit that a store could not apply whole. Every store calls it before it writes.
func (c *Commit) Validate() error {
	for _, put := range c.Puts {
		if err := validateKey(put.Key); err != nil {
			return err
		}
		if len(put.Value) == 0 {
			return fmt.Errorf("invalid commit: the value of %.80q is empty", put.Key)
		}
	}
	for _, op := range c.Locks {
		if err := validateLock(op); err != nil {
			return err
		}
	}
	for _, entries := range [][]Entry{c.Removes, c.Adds} {
		if i := slices.IndexFunc(entries, invalidEntry); i >= 0 {
			return fmt.Errorf("invalid commit: index %.80q needs a name without NUL, and at most %d bytes with its member",
				entries[i].Index, MaxKeyBytes)
		}
	}
	return nil
}

func invalidEntry(e Entry) bool {
	return e.Index == "" || strings.IndexByte(e.Index, 0) >= 0 || len(e.Index)+len(e.Member) > MaxKeyBytes
}

func validateKey(key string) error {
	if key == "" || len(key) > MaxKeyBytes {
		return fmt.Errorf("invalid commit: key %.80q must have 1 to %d bytes", key, MaxKeyBytes)
	}
	return nil
}

func validateLock(op turnlock.Op) error {
	if op.Action < turnlock.ActionAcquire || op.Action > turnlock.ActionDrop {
		return errors.New("invalid commit: a step on a lock has no known action")
	}
	if (op.Action == turnlock.ActionAcquire || op.Action == turnlock.ActionRenew) && op.TTL <= 0 {
		return fmt.Errorf("invalid commit: the lease on %.80q must last some time, not %s", op.Key, op.TTL)
	}
	return validateKey(op.Key)
}
