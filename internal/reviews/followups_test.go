package reviews

import (
	"testing"
	"time"

	"github.com/conclave/conclave/thread"
)

func TestAThreadsChangesShareAScoreJobAndThreadsDoNotShareItsTime(t *testing.T) {
	t.Parallel()
	now, bySecond := time.Date(2027, 1, 2, 3, 4, 5, 6, time.UTC), map[int]int{}
	for number := range 1000 {
		id := thread.ID(7, number)
		due := scoreDue(id, now)
		if wait := due.Sub(now); wait <= 0 || wait > scoreEvery {
			t.Fatalf("%s waits %s", id, wait)
		}
		if last, next := scoreDue(id, due.Add(-1)), scoreDue(id, due); !last.Equal(due) || next.Sub(due) != scoreEvery {
			t.Fatalf("%s is due at %s; a change just before that at %s, and one then at %s", id, due, last, next)
		}
		if bySecond[due.Second()]++; bySecond[due.Second()] > 200 {
			t.Fatalf("a fifth of the threads are due in one second: %v", bySecond)
		}
	}
}
