package redis

import (
	"testing"
	"time"
)

func TestClockMovesOnlyAsFarAsItIsProvedWrong(t *testing.T) {
	t.Parallel()
	var c clock
	sent := time.Unix(1000, 0)
	for _, step := range []struct {
		name                     string
		reading, roundTrip, want time.Duration
	}{
		{"the clocks agree, and the answer is slow", time.Millisecond, time.Second, 0},
		{"Redis is ahead", time.Hour, time.Millisecond, time.Hour - time.Millisecond},
		{"a slow answer adds nothing", time.Hour, time.Second, time.Hour - time.Millisecond},
		{"a new primary is behind", -time.Minute, time.Millisecond, time.Microsecond - time.Minute},
	} {
		c.observe(sent, sent.Add(step.reading), sent.Add(step.roundTrip))
		if got := time.Duration(c.offset.Load()); got != step.want {
			t.Errorf("%s: the offset is %s, want %s", step.name, got, step.want)
		}
	}
}
