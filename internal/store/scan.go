package store

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"strconv"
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

const stampDigits = 14

// Stamp is a time as text of a fixed width that sorts in order, for a member to start with.
func Stamp(t time.Time) string {
	micros := binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(max(t.UnixMicro(), 0))) //nolint:gosec // not negative
	return hex.EncodeToString(micros[len(micros)-stampDigits/2:])
}

// Unstamp reads the Stamp that a member starts with; the zero time if there is none.
func Unstamp(member string) time.Time {
	micros, err := strconv.ParseInt(member[:min(len(member), stampDigits)], 16, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
