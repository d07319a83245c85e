package jobs

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

const maxLater = 8192

// later holds the nearest marks whose time has not come.
type later struct {
	marks       []*mark          // by wake time
	retries     map[string]*mark // by key
	forgotUntil time.Time        // marks up to this time did not fit, so the poll must look ahead
}

// add returns the mark that had to make room, if any.
func (l *later) add(m *mark) *mark {
	i, _ := l.place(m)
	l.marks = slices.Insert(l.marks, i, m)
	if strings.HasPrefix(m.tag, retryTag) {
		l.retries[m.key] = m
	}
	if len(l.marks) <= maxLater {
		return nil
	}
	last := l.marks[maxLater]
	l.remove(last)
	if last.wake.After(l.forgotUntil) {
		l.forgotUntil = last.wake
	}
	return last
}

func (l *later) remove(m *mark) {
	if i, found := l.place(m); found {
		l.marks = slices.Delete(l.marks, i, i+1)
	}
	if l.retries[m.key] == m {
		delete(l.retries, m.key)
	}
}

// pop returns a mark whose time has come, or nil.
func (l *later) pop(now time.Time) *mark {
	if l.wait(now) > 0 {
		return nil
	}
	m := l.marks[0]
	l.remove(m)
	return m
}

// wait is the time until the next mark.
func (l *later) wait(now time.Time) time.Duration {
	if len(l.marks) == 0 {
		return math.MaxInt64
	}
	return l.marks[0].wake.Sub(now)
}

func (l *later) place(m *mark) (int, bool) {
	return slices.BinarySearchFunc(l.marks, m, func(a, b *mark) int {
		return cmp.Or(a.wake.Compare(b.wake), strings.Compare(a.member, b.member))
	})
}
