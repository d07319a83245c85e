package github

import (
	"io"
	"testing"
	"time"
)

func TestHowLongAFailedCreateIsAwaited(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for name, c := range map[string]struct {
		err     error
		took    time.Duration
		awaited bool
	}{
		"no answer":         {io.EOF, 0, true},
		"a gateway gave up": {&StatusError{Status: 504}, 0, true},
		"a slow failure":    {&StatusError{Status: 502}, workLimit, true},
		"a prompt failure":  {&StatusError{Status: 502}, time.Second, false},
		"a slow refusal":    {&StatusError{Status: 422}, time.Minute, false},
		"it was never sent": {unsentError{io.EOF}, 0, false},
	} {
		landing := Lost(c.err, now.Add(-c.took), now)
		if got := landing.Await(now.Add(Straggle-time.Second)) != nil; got != c.awaited || landing.Await(now.Add(Straggle)) != nil {
			t.Errorf("%s: awaited until %s", name, landing.By)
		}
	}
}
