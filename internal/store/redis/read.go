package redis

import (
	"context"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// KEYS: a lock. Returns its token and its expiry in Unix milliseconds, or nothing.
var leaseScript = newScript(`#!lua flags=no-writes
local token = redis.call('GET', KEYS[1])
return token and {token, redis.call('PEXPIRETIME', KEYS[1])} or {}`)

// KEYS: the feed, its last position. ARGV: a position, a limit. Returns the feed's first position and its last, then
// the entries that follow the given one.
var feedScript = newScript(`#!lua flags=no-writes
local last = tonumber(redis.call('GET', KEYS[2]) or 0)
local first = last - redis.call('LLEN', KEYS[1]) + 1
local from = math.max(ARGV[1] + 1, first)
local to = math.min(from + ARGV[2] - 1, last)
return {math.min(first, last), last, from <= to and redis.call('LRANGE', KEYS[1], from - first, to - first) or {}}`)

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, keys ...string) ([]store.Record, error) {
	records := make([]store.Record, len(keys))
	if len(keys) == 0 {
		return records, ctx.Err()
	}
	var first int
	b, err := s.pipeline.join(ctx, &s.pipeline.reads, func(b *batch) { first = b.get(keys) })
	if err == nil {
		err = failure(b.values)
	}
	if err != nil {
		return records, err
	}
	for i := range records {
		records[i] = decodeRecord(b.values.Val()[first+i])
	}
	return records, nil
}

// Refresh implements [store.Store].
func (s *Store) Refresh(ctx context.Context, key string, known store.Version) (store.Record, error) {
	if known != 0 { // it seldom changes, so the second round trip is cheaper than a script each time
		var version *goredis.StringCmd
		if _, err := s.pipeline.join(ctx, &s.pipeline.reads, func(b *batch) { version = b.look(ctx, key) }); err != nil {
			return store.Record{}, err
		}
		if err := failure(version); err != nil || version.Val() == encodeID(known) {
			return decodeRecord(version.Val()), err
		}
	}
	records, err := s.Get(ctx, key)
	return records[0], err
}

// Lease implements [store.Store].
func (s *Store) Lease(ctx context.Context, key string) (turnlock.Lease, error) {
	reply, err := s.pipeline.eval(ctx, leaseScript, []string{leasePrefix + key})
	if err != nil {
		return turnlock.Lease{}, err
	}
	held := list(reply.Val())
	if len(held) == 0 {
		return turnlock.Lease{}, nil
	}
	return turnlock.Lease{Token: text(held[0]), ExpiresAt: time.UnixMilli(integer(held[1])).UTC()}, nil
}

// Range implements [store.Store].
func (s *Store) Range(ctx context.Context, r store.Range) ([]string, error) {
	low, high := "-", "+"
	if r.After != "" {
		low = "(" + r.After
	}
	if r.Before != "" {
		high = "(" + r.Before
	}
	return s.members(ctx, r.Index, low, high, r.Reverse, r.Limit)
}

func (s *Store) members(ctx context.Context, index, low, high string, reverse bool, limit int) ([]string, error) {
	words := []any{"zrange", indexPrefix + index, low, high, "bylex"}
	if reverse {
		words = []any{"zrange", indexPrefix + index, high, low, "bylex", "rev"}
	}
	if limit > 0 {
		words = append(words, "limit", 0, limit)
	}
	cmd := goredis.NewStringSliceCmd(ctx, words...)
	if err := s.pipeline.do(ctx, cmd); err != nil || len(cmd.Val()) == 0 {
		return nil, err
	}
	return cmd.Val(), nil
}

// Count implements [store.Store].
func (s *Store) Count(ctx context.Context, index string) (int, error) {
	return s.number(ctx, "zcard", indexPrefix+index)
}

// number runs a command that answers with an integer.
func (s *Store) number(ctx context.Context, words ...any) (int, error) {
	cmd := goredis.NewIntCmd(ctx, words...)
	if err := s.pipeline.do(ctx, cmd); err != nil {
		return 0, err
	}
	return int(cmd.Val()), nil
}

// ReadFeed implements [store.Store].
func (s *Store) ReadFeed(ctx context.Context, after uint64, limit int) (store.FeedPage, error) {
	reply, err := s.pipeline.eval(ctx, feedScript, []string{feedKey, feedLastKey}, after, limit)
	if err != nil {
		return store.FeedPage{}, err
	}
	parts := list(reply.Val())
	page := store.FeedPage{First: uint64(integer(parts[0])), Last: uint64(integer(parts[1]))} //nolint:gosec // never negative
	position := max(after+1, page.First)
	for _, value := range list(parts[2]) {
		page.Entries = append(page.Entries, store.FeedEntry{Position: position, Value: []byte(text(value))})
		position++
	}
	return page, nil
}

// text, integer and list read part of a reply, and give the zero value for nil.

func text(reply any) string {
	s, _ := reply.(string)
	return s
}

func integer(reply any) int64 {
	n, _ := reply.(int64)
	return n
}

func list(reply any) []any {
	items, _ := reply.([]any)
	return items
}
