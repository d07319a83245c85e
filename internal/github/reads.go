package github

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/goccy/go-json"
	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	etagBudget = 48 << 20
	pageSize   = 100
	maxPages   = 2000
)

var nextLink = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)

// get reads path conditionally.
func get[T any](ctx context.Context, c *client, path string) (T, error) {
	value, _, err := getPage(ctx, c, path, func(T, string) bool { return true })
	return value, err
}

// getPage reads path conditionally, and returns the address of the next page too. keep says whether a new answer may
// be remembered.
func getPage[T any](ctx context.Context, c *client, path string, keep func(T, string) bool) (value T, next string, err error) {
	key := etagKey{c.installation, path}
	known := c.app.etags.get(key)
	ans, err := c.do(ctx, request{method: http.MethodGet, path: path, etag: known.etag}, into(&value))
	if err != nil {
		return value, "", err
	}
	if ans.unchanged {
		err = into(&value)(known.value)
		return value, known.next, err
	}
	if link := nextLink.FindStringSubmatch(ans.header.Get("Link")); link != nil {
		next = link[1]
	}
	entry := etagEntry{etag: ans.header.Get("Etag"), next: next}
	if entry.etag != "" && keep(value, next) {
		// Only the fields that were decoded are remembered: a small part of most answers.
		if entry.value, err = json.Marshal(value); err == nil {
			c.app.etags.put(key, entry)
		}
	}
	return value, next, err
}

// walk reads the pages of a list, each a P that holds items, until visit returns false or the list ends.
func walk[P, T any](ctx context.Context, c *client, path string, items func(P) []T, visit func(T) bool) error {
	// A full last page keeps its ETag when the list grows past it, so a 304 would hide the new page.
	keep := func(page P, next string) bool { return next != "" || len(items(page)) < pageSize }
	next := firstPage(path)
	for range maxPages {
		page, after, err := getPage(ctx, c, next, keep)
		if err != nil {
			return err
		}
		for _, item := range items(page) {
			if !visit(item) {
				return nil
			}
		}
		if next = after; next == "" {
			return nil
		}
	}
	return fmt.Errorf("the list %s is %w: over %d pages", path, ErrTooLarge, maxPages)
}

func firstPage(path string) string {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return fmt.Sprintf("%s%sper_page=%d", path, separator, pageSize)
}

// listWithin reads a whole list whose pages wrap their items in an object.
func listWithin[P, T any](ctx context.Context, c *client, path string, items func(P) []T) ([]T, error) {
	var all []T
	err := walk(ctx, c, path, items, func(item T) bool {
		all = append(all, item)
		return true
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// list reads a whole list whose pages are arrays.
func list[T any](ctx context.Context, c *client, path string) ([]T, error) {
	return listWithin(ctx, c, path, bare[T])
}

// listWhile reads a list up to the first item that is not wanted.
func listWhile[T any](ctx context.Context, c *client, path string, wanted func(T) bool) ([]T, error) {
	var all []T
	err := walk(ctx, c, path, bare[T], func(item T) bool {
		if !wanted(item) {
			return false
		}
		all = append(all, item)
		return true
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func bare[T any](page []T) []T { return page }

// each converts a list.
func each[T, U any](items []T, convert func(T) U) []U {
	var converted []U
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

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
	free    int
}

func newETagCache(budget int) *etagCache {
	c := &etagCache{free: budget}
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
	c.entries.Add(k, e)
	for c.free -= weight(k, e); c.free < 0; {
		c.entries.RemoveOldest()
	}
}
