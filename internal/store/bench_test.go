package store_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/turnlock"
)

// BenchmarkCommit times a commit shaped like a submitted review, synced to disk, in a small store and a large one.
func BenchmarkCommit(b *testing.B) {
	for _, kind := range []struct {
		name string
		open func(testing.TB) store.Store
	}{
		{"bolt", storetest.Bolt},
		{"redis", func(tb testing.TB) store.Store {
			return storetest.OpenRedis(tb, storetest.StartRedis(tb, "--appendfsync", "always").URL)
		}},
	} {
		for _, threads := range []int{1000, 100_000} {
			b.Run(fmt.Sprintf("%s/threads=%d", kind.name, threads), func(b *testing.B) {
				s := kind.open(b)
				seed(b, s, threads)
				for _, writers := range []int{1, 32} {
					b.Run(fmt.Sprint("writers=", writers), func(b *testing.B) { commitMany(b, s, threads, writers) })
				}
			})
		}
	}
}

var body = make([]byte, 1000)

func threadKey(n int) string { return fmt.Sprintf("thread/%08d", n) }

func seed(b *testing.B, s store.Store, threads int) {
	for first := 0; first < threads; first += 1000 {
		var c store.Commit
		for n := first; n < first+1000; n++ {
			c.Put(threadKey(n), body)
			c.Add(store.Entry{Index: "all", Member: threadKey(n)})
		}
		if err := s.Commit(b.Context(), &c); err != nil {
			b.Fatal(err)
		}
	}
}

// commitMany works on the latest thousand threads, as reviews do.
func commitMany(b *testing.B, s store.Store, threads, writers int) {
	var started atomic.Int64
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for started.Add(1) <= int64(b.N) {
				key, review := threadKey(threads-1-rand.IntN(1000)), fmt.Sprint("review/", time.Now().UnixNano(), rand.Int())
				c := store.Commit{Feed: [][]byte{body[:200]}}
				c.Expect("roster", 0)
				c.Expect(review, 0)
				c.Lock(turnlock.Acquire(review, "token", 100*time.Millisecond))
				c.Put(key, body)
				c.Put(review, body[:500])
				c.Remove(store.Entry{Index: "live/due", Member: threadKey(threads - 1 - rand.IntN(1000))})
				c.Add(store.Entry{Index: "live/due", Member: key}, store.Entry{Index: "live/offers", Member: key})
				if err := s.Commit(b.Context(), &c); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
}
