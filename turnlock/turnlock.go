// Package turnlock is the lease behind a turn: one holder per key, until it lets go or its time runs out.
//
// It only decides. A store applies an [Op] inside a commit, by its own clock, so that a guarded write and the check
// of its lease are one atomic step. Every Op names the holder's token: a late holder cannot disturb its successor.
package turnlock

import (
	"errors"
	"time"
)

// The ways an Op is refused.
var (
	ErrHeld = errors.New("the lock is held by another")
	ErrLost = errors.New("the lock has expired or passed to another")
)

// Lease is a lock's state. The zero Lease is a free lock.
type Lease struct {
	Token     string
	ExpiresAt time.Time
}

// Live reports whether anybody holds the lock at now.
func (l Lease) Live(now time.Time) bool { return now.Before(l.ExpiresAt) }

// Action is what an Op does.
type Action uint8

// The actions, each described at its constructor.
const (
	ActionAcquire Action = iota + 1
	ActionRenew
	ActionFence
	ActionRelease
	ActionDrop
)

// Op is one step on one lock.
type Op struct {
	Action Action
	Key    string
	Token  string
	TTL    time.Duration
}

// Acquire takes a free or expired lock, as Redis's SET key token NX PX ttl does.
func Acquire(key, token string, ttl time.Duration) Op { return Op{ActionAcquire, key, token, ttl} }

// Renew moves the end of the holder's lease to ttl from now.
func Renew(key, token string, ttl time.Duration) Op { return Op{ActionRenew, key, token, ttl} }

// Fence lets a commit through only while token holds the lock.
func Fence(key, token string) Op { return Op{Action: ActionFence, Key: key, Token: token} }

// Release is a Fence that also frees the lock.
func Release(key, token string) Op { return Op{Action: ActionRelease, Key: key, Token: token} }

// Drop frees the lock if token holds it, and is never refused.
func Drop(key, token string) Op { return Op{Action: ActionDrop, Key: key, Token: token} }

// Apply returns the lock's state after the Op, or ErrHeld or ErrLost.
func (op Op) Apply(current Lease, now time.Time) (Lease, error) {
	live := current.Live(now)
	mine := live && current.Token == op.Token
	switch {
	case op.Action == ActionAcquire && live:
		return current, ErrHeld
	case op.Action == ActionDrop && !mine:
		return current, nil
	case op.Action != ActionAcquire && !mine:
		return current, ErrLost
	case op.Action == ActionAcquire, op.Action == ActionRenew:
		return Lease{Token: op.Token, ExpiresAt: now.Add(op.TTL)}, nil
	case op.Action == ActionFence:
		return current, nil
	}
	return Lease{}, nil
}
