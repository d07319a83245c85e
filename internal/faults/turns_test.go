//go:build linux

package faults

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/conclave/conclave/thread"
)

// step is a call on a turn that succeeded, as its harness saw it.
type step struct {
	turn            string
	event           thread.EventType // that it adds to the record; none for a heartbeat
	until           time.Time        // of a claim or a heartbeat: the end of the lease
	asked, answered time.Time
	unsure          bool // it had no clear answer, and so may have ended the turn at any time since
}

func (s step) thread() string {
	id, _, _ := strings.Cut(s.turn, ".")
	return id
}

func (w *world) note(s step) {
	s.answered = time.Now()
	w.locked(func() { w.history = append(w.history, s) })
}

func (w *world) stepsByThread() map[string][]step {
	all := map[string][]step{}
	for _, s := range w.history {
		all[s.thread()] = append(all[s.thread()], s)
	}
	return all
}

type holder struct {
	turn  string
	until int64
}

// oneTurn is the lock as promised: a claim needs it free or expired, and every other step needs to hold it.
var oneTurn = porcupine.Model{
	Init: func() any { return holder{} },
	Step: func(state, input, _ any) (bool, any) {
		h, s := state.(holder), input.(step)
		switch {
		case s.event == thread.TurnClaimed:
			return h.turn == "" || s.answered.UnixNano() >= h.until, holder{s.turn, s.until.UnixNano()}
		case h.turn != s.turn:
			return s.unsure, h
		case s.event == "":
			return true, holder{s.turn, s.until.UnixNano()}
		}
		return true, holder{}
	},
}

func linearizable(steps []step) bool {
	history := make([]porcupine.Operation, len(steps))
	for i, s := range steps {
		history[i] = porcupine.Operation{Input: s, Call: s.asked.UnixNano(), Return: s.answered.UnixNano()}
		if s.unsure {
			history[i].Return = math.MaxInt64
		}
	}
	return porcupine.CheckOperations(oneTurn, history)
}

func (w *world) checkOneTurnAtATime() {
	for id, steps := range w.stepsByThread() {
		if linearizable(steps) {
			continue
		}
		var times []time.Time
		for _, s := range steps {
			times = append(times, s.answered)
		}
		if !w.chargeToFailover("threads with overlapping turns", times...) {
			w.t.Errorf("thread %s had two live turns: %+v", id, steps)
		}
	}
}

func TestTheModelOfTheLockTellsRightFromWrong(t *testing.T) {
	t.Parallel()
	at := func(second int64, turn string, event thread.EventType) step {
		now := time.Unix(second, 0)
		return step{turn: turn, event: event, asked: now, answered: now.Add(time.Millisecond), until: now.Add(10 * time.Second)}
	}
	claim, submit := thread.TurnClaimed, thread.TurnEnded(thread.Submitted)
	for name, tt := range map[string]struct {
		steps []step
		legal bool
	}{
		"one after the other":      {[]step{at(1, "a", claim), at(2, "a", submit), at(3, "b", claim)}, true},
		"an expired lock is taken": {[]step{at(1, "a", claim), at(12, "b", claim), at(13, "b", submit)}, true},
		"a fresh lock is stolen":   {[]step{at(1, "a", claim), at(2, "b", claim)}, false},
		"a renewed lock is stolen": {[]step{at(1, "a", claim), at(9, "a", ""), at(12, "b", claim)}, false},
		"a stolen turn submits":    {[]step{at(1, "a", claim), at(12, "b", claim), at(13, "a", submit)}, false},
	} {
		if linearizable(tt.steps) != tt.legal {
			t.Errorf("%s: legal is not %t", name, tt.legal)
		}
	}
}
