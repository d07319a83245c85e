package redis_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
)

// Once a release has written format 1, these commands never change: every later release must read what they leave.
func TestFormat1IsRead(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), storetest.StartRedis(t)
	server.Do("set", "{conclave}:r:record", "\x00\x00\x00\x00\x00\x00\x01\x02value")
	server.Do("zadd", "{conclave}:i:index", 0, "b", 0, "a")
	server.Do("set", "{conclave}:l:lock", "token", "px", 3_600_000)
	server.Do("rpush", "{conclave}:feed", "sixth", "seventh")
	server.Do("set", "{conclave}:feed-last", 7)

	s := storetest.OpenRedis(t, server.URL)
	record, err := s.Refresh(ctx, "record", 0)
	ok(t, err)
	members, err := s.Range(ctx, store.Range{Index: "index"})
	ok(t, err)
	lease, err := s.Lease(ctx, "lock")
	ok(t, err)
	feed, err := s.ReadFeed(ctx, 6, 10)
	ok(t, err)
	want := []any{
		store.Record{Value: []byte("value"), Version: 0x102}, []string{"a", "b"}, "token",
		store.FeedPage{First: 6, Last: 7, Entries: []store.FeedEntry{{Position: 7, Value: []byte("seventh")}}},
	}
	if diff := cmp.Diff(want, []any{record, members, lease.Token, feed}); diff != "" {
		t.Error(diff)
	}
}
