// Package store is the narrow contract that the embedded store and Redis both keep: versioned records, sorted
// indexes, leases and one feed, all changed by one atomic, durable commit.
//
// A store knows nothing of the rules. Any failure to reach it wraps [ErrUnavailable], after which a commit may or
// may not have happened; every other error means that nothing was written.
package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/conclave/conclave/turnlock"
)

// The errors that callers branch on, besides turnlock's.
var (
	ErrConflict    = errors.New("a record changed since it was read")
	ErrUnavailable = errors.New("the store is unavailable")
	ErrNotEmpty    = errors.New("the store is not empty")
)

// Store is safe for concurrent use.
type Store interface {
	// Get reads the records at one instant, in the order of keys.
	Get(ctx context.Context, keys ...string) ([]Record, error)
	// Refresh reads one record, and leaves out its value if its version is still known.
	Refresh(ctx context.Context, key string, known Version) (Record, error)
	// Lease reads a lock. A free or expired one is the zero Lease.
	Lease(ctx context.Context, key string) (turnlock.Lease, error)
	// Commit applies all of c or nothing, and returns once it is durable. Checks are tested before Locks.
	Commit(ctx context.Context, c *Commit) error
	// Range lists an index's members in byte order.
	Range(ctx context.Context, r Range) ([]string, error)
	// Count is the size of an index, in constant time.
	Count(ctx context.Context, index string) (int, error)
	// ReadFeed returns up to limit entries after the given position; a limit of 0 reads only the bounds.
	ReadFeed(ctx context.Context, after uint64, limit int) (FeedPage, error)
	// Watch calls fn, in commit order and one at a time, for every replica's commits that touch a watched index or
	// the feed, from its return until stop is called. fn must be quick and must not call the store.
	Watch(fn func(Change)) (stop func())
	// Sync returns once watchers have heard of every commit that ended before the call, or have been told Missed.
	Sync(ctx context.Context) error
	// Now is the store's clock, in UTC. It does no I/O.
	Now() time.Time
	// Ping fails while the store cannot take commits.
	Ping(ctx context.Context) error
	// Export yields every record and index entry as of one instant, and commits go on while it does. Leases and the
	// feed are left out.
	Export(ctx context.Context, record func(key string, value []byte) error, entry func(Entry) error) error
	// Empty reports whether the store holds no record and no index entry.
	Empty(ctx context.Context) (bool, error)
	Close() error
}

// Version names the commit that last wrote a record. It is random, so it never repeats, not even after a delete or a
// failover. An absent record has version 0.
type Version uint64

// Record is a stored value. The caller owns Value.
type Record struct {
	Value   []byte
	Version Version
}

// Entry is one member of a sorted index. Both are text of at most 32 KB together; Index has no NUL.
type Entry struct {
	Index  string `json:"index"`
	Member string `json:"member"`
}

// WatchedPrefix starts the name of every index whose changes reach watchers.
const WatchedPrefix = "live/"

// Watched reports whether changes to the entry reach watchers.
func (e Entry) Watched() bool { return strings.HasPrefix(e.Index, WatchedPrefix) }

// Range selects the members of Index that lie strictly between After and Before; an empty bound is open.
type Range struct {
	Index   string
	After   string
	Before  string
	Reverse bool
	Limit   int // 0 for all
}

// FeedLength is how many of the latest entries the feed keeps, at least.
const FeedLength = 100_000

// FeedPage is a stretch of the feed. Positions count from 1, without gaps, in commit order.
type FeedPage struct {
	Entries []FeedEntry
	First   uint64 // the oldest position still kept; 0 if the feed is empty
	Last    uint64
}

// FeedEntry is one value of the feed.
type FeedEntry struct {
	Position uint64
	Value    []byte
}

// Change tells a watcher of one commit.
type Change struct {
	Removed []Entry // of watched indexes only, as the commit named them; apply before Added
	Added   []Entry
	Fed     bool // the feed grew
	Local   bool // this process made the commit
	Missed  bool // commits may have gone unheard: read again whatever was derived from them
}
