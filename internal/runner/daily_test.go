package runner

import (
	"sync"
	"testing"
	"time"
)

func TestTheLedgerAddsUpAcrossWritersAndStartsAgainAtMidnightUTC(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	evening := time.Date(2027, 1, 2, 18, 59, 0, 0, time.FixedZone("New York", -5*3600))
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if _, err := openLedger(cache, "server", "a").add(evening, 1, 0.5); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	for _, c := range []struct {
		slug string
		at   time.Time
		want spending
	}{
		{"a", evening, spending{"2027-01-02", 20, 10}},
		{"b", evening, spending{Day: "2027-01-02"}},
		{"a", evening.Add(time.Minute), spending{Day: "2027-01-03"}},
	} {
		if got, err := openLedger(cache, "server", c.slug).add(c.at, 0, 0); err != nil || got != c.want {
			t.Errorf("got %+v, %v; want %+v", got, err, c.want)
		}
	}
}
