// Package storetest holds the conformance suite that every store passes, and gives tests real stores of their own.
// Everything that it starts ends with the test.
package storetest

import (
	"testing"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/bolt"
)

// Bolt opens an empty embedded store.
func Bolt(tb testing.TB) store.Store {
	tb.Helper()
	s, err := bolt.Open(tb.TempDir())
	must(tb, err)
	tb.Cleanup(func() { must(tb, s.Close()) })
	return s
}

// Each runs test on an empty store of each kind, as a subtest.
func Each(t *testing.T, test func(t *testing.T, s store.Store)) {
	t.Helper()
	t.Run("bolt", func(t *testing.T) { test(t, Bolt(t)) })
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
