package bolt_test

import (
	"testing"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/bolt"
	"github.com/conclave/conclave/internal/store/storetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	storetest.Run(t, storetest.Bolt)
}

func TestConformanceWithEveryCommitInTheFile(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(tb testing.TB) store.Store {
		s := storetest.Bolt(tb)
		s.(*bolt.Store).CheckpointAfter(1)
		return s
	})
}
