package jobs

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/tidwall/btree"
)

const maxLater = 8192

// later holds the nearest marks whose time has not come.
type later struct {
	marks       *btree.BTreeG[*mark] // by wake time
	retries     map[string]*mark     // by key
	forgotUntil time.Time            // marks up to this time did not fit, so the poll must look ahead
}

func newLater() later {
	sooner := func(a, b *mark) bool { return cmp.Or(a.wake.Compare(b.wake), strings.Compare(a.member, b.member)) < 0 }
	return later{marks: btree.NewBTreeGOptions(sooner, btree.Options{NoLocks: true}), retries: map[string]*mark{}}
}

// add returns the mark that had to make room, if any.
func (l *later) add(m *mark) *mark {
	l.marks.Set(m)
	if strings.HasPrefix(m.tag, retryTag) {
		l.retries[m.key] = m
	}
	if l.marks.Len() <= maxLater {
		return nil
	}
	last, _ := l.marks.Max()
	l.remove(last)
	if last.wake.After(l.forgotUntil) {
		l.forgotUntil = last.wake
	}
	return last
}

func (l *later) remove(m *mark) {
	l.marks.Delete(m)
	if l.retries[m.key] == m {
		delete(l.retries, m.key)
	}
}

// pop returns a mark whose time has come, or nil.
func (l *later) pop(now time.Time) *mark {
	if l.wait(now) > 0 {
		return nil
	}
	m, _ := l.marks.Min()
	l.remove(m)
	return m
}

// wait is the time until the next mark.
func (l *later) wait(now time.Time) time.Duration {
	if next, some := l.marks.Min(); some {
		return next.wake.Sub(now)
	}
	return math.MaxInt64
}
