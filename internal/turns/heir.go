package turns

import (
	"runtime"
	"time"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Heir is a long poll that has been taken off the board, so that the commit which ends one turn can also claim the next
// for it. It waits until it is told how that went.
type Heir struct {
	Caller *roster.Caller
	Start  Start

	service *Service
	subject string
	woken   chan<- *offer
}

// Heir takes the long poll of this process that an offer would go to; nil if there is none.
func (s *Service) Heir(subject string, a *thread.Audience) *Heir {
	s.board.mu.Lock()
	defer s.board.mu.Unlock()
	k := s.board.pick(a, nil)
	if k == nil {
		return nil
	}
	return &Heir{Caller: k.caller, Start: s.start(k.caller, subject, k.request), service: s, subject: subject, woken: k.woken}
}

// Tell says which turn was claimed for the poll, if any, and how its commit ended. Without a turn that is stored, the
// poll looks again. It is called once.
func (h *Heir) Tell(turn *wire.Turn, err error) {
	switch {
	case h == nil:
	case turn == nil || err != nil:
		h.service.doubt(h.Caller, h.subject, turn, err)
		h.woken <- nil
	default:
		h.woken <- &offer{subject: h.subject, heardAt: time.Now(), claimed: turn}
		runtime.Gosched() // the review waits for that answer, and for no other
	}
}
