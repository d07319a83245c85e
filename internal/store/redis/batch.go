package redis

import (
	"context"
	"slices"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// A batch takes no more calls once it has reached either bound, so that it does not hold Redis up for long.
const (
	maxBatchSize  = 256     // calls, or keys to get
	maxBatchBytes = 1 << 20 // of commits
)

// batch is calls that travel together. They are added under the pipeline's lock, and each caller reads its own answer
// once done is closed.
type batch struct {
	size, bytes int
	opened      time.Time
	overtaken   int // by how many batches of reads

	commits []*commit // run by one script
	results *goredis.StringCmd

	mget   []any // one command for every Get
	values *goredis.StringSliceCmd
	looks  map[string]*goredis.StringCmd // one command for all who ask for a record's version
	cmds   []goredis.Cmder

	err  error // why there is no answer
	done chan struct{}
}

// commit adds c, and gives its place in results.
func (b *batch) commit(c *commit) int {
	b.commits, b.bytes = append(b.commits, c), b.bytes+c.bytes
	return len(b.commits) - 1
}

// get adds records to read, and gives the place of the first in values.
func (b *batch) get(keys []string) int {
	if b.mget == nil {
		b.mget = append(make([]any, 0, 8), "mget")
	}
	first := len(b.mget) - 1
	for _, key := range keys {
		b.mget = append(b.mget, recordPrefix+key)
	}
	b.size += len(keys) - 1
	return first
}

// look gives the command that reads a record's version.
func (b *batch) look(ctx context.Context, key string) *goredis.StringCmd {
	if b.looks == nil {
		b.looks = map[string]*goredis.StringCmd{}
	}
	if b.looks[key] == nil {
		b.looks[key] = goredis.NewStringCmd(ctx, "getrange", recordPrefix+key, 0, idSize-1)
		b.cmds = append(b.cmds, b.looks[key])
	}
	return b.looks[key]
}

// commands is all of a batch of reads.
func (b *batch) commands(ctx context.Context) []goredis.Cmder {
	if b.mget == nil {
		return b.cmds
	}
	b.values = goredis.NewStringSliceCmd(ctx, b.mget...)
	return append(b.cmds, b.values)
}

func (b *batch) full() bool { return b.size >= maxBatchSize || b.bytes >= maxBatchBytes }

// finish wakes the callers, of whom a nil batch has none.
func (b *batch) finish(err error) {
	if b != nil {
		b.err = err
		close(b.done)
	}
}

// lane is batches that have not been sent, oldest first. All but the last are full.
type lane []*batch

// open gives a batch with room for a call.
func (l *lane) open() *batch {
	if len(*l) == 0 || (*l)[len(*l)-1].full() {
		*l = append(*l, &batch{opened: time.Now(), done: make(chan struct{})})
	}
	return (*l)[len(*l)-1]
}

// full reports whether the next batch is.
func (l *lane) full() bool { return len(*l) > 0 && (*l)[0].full() }

// take removes the next batch, if there is one.
func (l *lane) take() *batch {
	if len(*l) == 0 {
		return nil
	}
	b := (*l)[0]
	*l = slices.Delete(*l, 0, 1)
	return b
}
