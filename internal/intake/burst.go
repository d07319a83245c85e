package intake

import (
	"sync/atomic"
	"time"
)

const (
	burstSize = 8 // deliveries being stored at once
	burstTail = 50 * time.Millisecond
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
	if b.storing.Add(1) >= burstSize {
		b.seenAt.Store(new(time.Now()))
	}
	return func() { b.storing.Add(-1) }
}

// yield waits for the end of a burst, but never so long that handling stops.
func (b *burst) yield() {
	for began := time.Now(); time.Since(began) < maxYield; time.Sleep(burstTail) {
		if at := b.seenAt.Load(); at == nil || time.Since(*at) > burstTail {
			return
		}
	}
}
