package publish

import (
	"errors"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
)

type stoppedClock struct {
	store.Store
	now time.Time
}

func (s *stoppedClock) Now() time.Time { return s.now }

func TestProgressTakesAtMostHalfOfAnHoursWrites(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, kept store.Store) {
		s := &stoppedClock{kept, time.Now()}
		spendAll := func(installation int64) (n int) {
			for ; n < 1000; n++ {
				err := spendOnProgress(t.Context(), s, installation)
				if later := interface{ RetryAt() time.Time }(nil); errors.As(err, &later) {
					break
				} else if err != nil {
					t.Fatal(err)
				}
			}
			return n
		}
		spent := spendAll(1)
		if other := spendAll(2); spent != 100 || other != 100 {
			t.Errorf("two installations got %d and %d at once", spent, other)
		}
		for range 6 {
			s.now = s.now.Add(10 * time.Minute)
			spent += spendAll(1)
		}
		if spent != 250 {
			t.Errorf("%d writes in an hour", spent)
		}
	})
}
