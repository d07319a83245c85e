package intake

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestHandlingYieldsToABurstButNeverStops(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		atOnce      int
		lasts       time.Duration
		least, most time.Duration
	}{
		"a trickle":      {burstSize - 1, time.Minute, 0, 0},
		"a short burst":  {burstSize, maxYield / 4, maxYield / 4, maxYield/4 + 2*burstTail},
		"an endless one": {burstSize, time.Minute, maxYield, maxYield},
		"a stalled one":  {burstSize + 1, 0, maxYield, maxYield},
	} {
		synctest.Test(t, func(t *testing.T) { // on a fake clock
			var b burst
			for range c.atOnce - 1 {
				defer b.store()()
			}
			began, ended := time.Now(), make(chan struct{})
			go func() {
				defer close(ended)
				for ; time.Since(began) < c.lasts; time.Sleep(burstTail / 5) {
					b.store()()
				}
			}()
			synctest.Wait()
			b.yield()
			if waited := time.Since(began); waited < c.least || waited > c.most {
				t.Errorf("%s: it waited %s", name, waited)
			}
			<-ended
		})
	}
}
