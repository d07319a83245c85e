package store

import (
	"context"
	"fmt"
	"iter"
	"time"
)

const scanBatch = 1000

// Members yields the members in a range, reading r.Limit at a time, or a thousand. It stops after an error.
func Members(ctx context.Context, s Store, r Range) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if r.Limit == 0 {
			r.Limit = scanBatch
		}
		for {
			members, err := s.Range(ctx, r)
			if err != nil {
				yield("", err)
				return
			}
			for _, member := range members {
				if !yield(member, nil) {
					return
				}
			}
			if len(members) < r.Limit {
				return
			}
			if last := members[len(members)-1]; r.Reverse {
				r.Before = last
			} else {
				r.After = last
			}
		}
	}
}

// Prefixed is the range of an index's members that start with prefix and go on in ASCII.
func Prefixed(index, prefix string) Range {
	return Range{Index: index, After: prefix, Before: prefix + "\x7f"}
}

// Stamp is a time as text of a fixed width that sorts in order, for a member to start with.
func Stamp(t time.Time) string { return fmt.Sprintf("%014x", t.UnixMicro()) }

// Unstamp reads the Stamp that a member starts with; the zero time if there is none.
func Unstamp(member string) time.Time {
	var micros int64
	if _, err := fmt.Sscanf(member, "%14x", &micros); err != nil {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
