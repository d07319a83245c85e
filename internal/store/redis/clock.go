package redis

import (
	"sync/atomic"
	"time"
)

// clock is Redis's time, as the local clock and an offset.
type clock struct{ offset atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())).UTC() }

// observe takes Redis's reading of its clock, made between sent and received. The offset moves only as far as that
// proves it wrong, so a slow answer does not shake it.
func (c *clock) observe(sent, reading, received time.Time) {
	least, most := reading.Sub(received), reading.Add(time.Microsecond).Sub(sent)
	c.offset.Store(min(max(c.offset.Load(), int64(least)), int64(most)))
}
