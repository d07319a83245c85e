package turns

import (
	"context"
	"errors"
	"time"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
)

// maxUnclear bounds the claims that wait to be given back. Any more are left to expire.
const maxUnclear = 1024

// unclear is a claim whose commit got no answer. If it went through, nobody knows of its turn.
type unclear struct {
	caller *roster.Caller
	id     ID
}

// doubt notes a claim that failed with err, if it may have been stored all the same.
func (s *Service) doubt(caller *roster.Caller, subject string, turn *wire.Turn, err error) {
	if turn != nil && errors.Is(err, store.ErrUnavailable) {
		select {
		case s.unclear <- unclear{caller, ID{Text: turn.ID, Subject: subject}}:
		default:
		}
	}
}

// giveBackUnclear releases such turns as soon as the store is back, until ctx ends. One that was never stored is
// refused.
func (s *Service) giveBackUnclear(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case u := <-s.unclear:
			for errors.Is(s.deskOf(u.id.Subject).Release(ctx, u.caller, u.id, "the claim got no answer from the store", true), store.ErrUnavailable) {
				select {
				case <-ctx.Done():
					return
				case <-time.After(reloadRetry):
				}
			}
		}
	}
}
