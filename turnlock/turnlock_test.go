package turnlock

import (
	"errors"
	"testing"
	"time"
)

func TestApply(t *testing.T) {
	now := time.Unix(1000, 0)
	var (
		free    = Lease{}
		mine    = Lease{Token: "me", ExpiresAt: now.Add(time.Nanosecond)}
		theirs  = Lease{Token: "them", ExpiresAt: now.Add(time.Nanosecond)}
		lapsed  = Lease{Token: "me", ExpiresAt: now}
		renewed = Lease{Token: "me", ExpiresAt: now.Add(time.Minute)}
	)
	type result struct {
		lease Lease
		err   error
	}
	for name, c := range map[string]struct {
		op   Op
		want [4]result // on a lock that is free, mine, theirs and lapsed
	}{
		"acquire": {Acquire("k", "me", time.Minute), [4]result{{renewed, nil}, {mine, ErrHeld}, {theirs, ErrHeld}, {renewed, nil}}},
		"renew":   {Renew("k", "me", time.Minute), [4]result{{free, ErrLost}, {renewed, nil}, {theirs, ErrLost}, {lapsed, ErrLost}}},
		"fence":   {Fence("k", "me"), [4]result{{free, ErrLost}, {mine, nil}, {theirs, ErrLost}, {lapsed, ErrLost}}},
		"release": {Release("k", "me"), [4]result{{free, ErrLost}, {free, nil}, {theirs, ErrLost}, {lapsed, ErrLost}}},
		"drop":    {Drop("k", "me"), [4]result{{free, nil}, {free, nil}, {theirs, nil}, {lapsed, nil}}},
	} {
		for i, before := range []Lease{free, mine, theirs, lapsed} {
			if got, err := c.op.Apply(before, now); got != c.want[i].lease || !errors.Is(err, c.want[i].err) {
				t.Errorf("%s on %v gives %v, %v; want %v", name, before, got, err, c.want[i])
			}
		}
	}
}
