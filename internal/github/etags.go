package github

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const etagBudget = 48 << 20

type etagKey struct {
	installation int64
	path         string
}

type etagEntry struct {
	etag, next string
	value      []byte
}

// An etagCache drops the least recently used answers once they take more than its budget of bytes.
type etagCache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[etagKey, etagEntry]
	budget  int
	free    int
}

func newETagCache(budget int) *etagCache {
	c := &etagCache{budget: budget, free: budget}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(k etagKey, e etagEntry) { c.free += weight(k, e) })
	return c
}

func weight(k etagKey, e etagEntry) int {
	const bookkeeping = 256
	return bookkeeping + len(k.path) + len(e.etag) + len(e.next) + len(e.value)
}

func (c *etagCache) get(k etagKey) etagEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, _ := c.entries.Get(k)
	return e
}

func (c *etagCache) put(k etagKey, e etagEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(k)
	if weight(k, e) > c.budget/2 {
		return // it would push out nearly everything else
	}
	c.entries.Add(k, e)
	for c.free -= weight(k, e); c.free < 0; {
		c.entries.RemoveOldest()
	}
}
