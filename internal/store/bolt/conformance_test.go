package bolt_test

import (
	"testing"

	"github.com/conclave/conclave/internal/store/storetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	storetest.Run(t, storetest.Bolt)
}
