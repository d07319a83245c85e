package intake

import (
	"sync/atomic"
	"time"
)

const (
	burstSize = 8 // deliveries being stored at once
	burstTail = 20 * time.Millisecond
	maxYield  = time.Second // well inside the time for which a job is left to the process that made it
)

// burst lets answering deliveries go before handling them. GitHub gives up on a delivery after ten seconds and never
// sends it again, while one that is stored can wait.
type burst struct {
	storing atomic.Int32
	seenAt  atomic.Pointer[time.Time]
}

// store counts one delivery as being stored until the returned function is called.
func (b *burst) store() (done func()) {
	b.storing.Add(1)
	return func() {
		if b.storing.Load() >= burstSize {
			b.seenAt.Store(new(time.Now()))
		}
		b.storing.Add(-1)
	}
}

func (b *burst) lasts() bool {
	if b.storing.Load() >= burstSize {
		return true
	}
	at := b.seenAt.Load()
	return at != nil && time.Since(*at) <= burstTail
}

// yield waits for the end of a burst, but never so long that handling stops.
func (b *burst) yield() {
	for began := time.Now(); b.lasts() && time.Since(began) < maxYield; {
		time.Sleep(burstTail)
	}
}
