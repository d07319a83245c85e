// Package storetest holds the conformance suite that every store passes, and gives tests real stores of their own.
// Everything that it starts ends with the test.
package storetest

import (
	"log/slog"
	"testing"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/bolt"
	"github.com/conclave/conclave/internal/store/redis"
)

// Bolt opens an empty embedded store.
func Bolt(tb testing.TB) store.Store {
	tb.Helper()
	s, err := bolt.Open(tb.TempDir())
	must(tb, err)
	tb.Cleanup(func() { must(tb, s.Close()) })
	return s
}

// Redis opens an empty store on a redis-server of its own.
func Redis(tb testing.TB) store.Store {
	tb.Helper()
	return OpenRedis(tb, StartRedis(tb).URL)
}

// OpenRedis opens the store at url. Each call is as one more replica.
func OpenRedis(tb testing.TB, url string) store.Store {
	tb.Helper()
	s, err := redis.Open(tb.Context(), redis.Options{URL: url, Timeout: patience, Logger: slog.New(slog.DiscardHandler)})
	must(tb, err)
	tb.Cleanup(func() { must(tb, s.Close()) })
	return s
}

// Each runs test on an empty store of each kind, as a subtest.
func Each(t *testing.T, test func(t *testing.T, s store.Store)) {
	t.Helper()
	t.Run("bolt", func(t *testing.T) { test(t, Bolt(t)) })
	t.Run("redis", func(t *testing.T) { test(t, Redis(t)) })
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
