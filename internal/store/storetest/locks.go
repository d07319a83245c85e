package storetest

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

func oneClaimWins(f fixture) {
	for round := range 10 {
		key := strconv.Itoa(round)
		var winners atomic.Int32
		f.race(32, func(i int) error {
			token := strconv.Itoa(i)
			c := locks(turnlock.Acquire(key, token, time.Hour))
			c.Put(key, []byte(token))
			err := f.s.Commit(f.ctx, &c)
			if errors.Is(err, turnlock.ErrHeld) {
				return nil
			}
			winners.Add(1)
			return err
		})
		f.equal("winners", winners.Load(), int32(1))
		f.equal("the writer of the record", string(f.get(key)[0].Value), f.lease(key).Token)
	}
}

func freshLockIsSafe(f fixture) {
	f.commit(locks(turnlock.Acquire("turn", "holder", time.Hour)))
	held := f.lease("turn")
	f.refused(locks(turnlock.Acquire("turn", "thief", time.Hour)), turnlock.ErrHeld)
	f.refused(locks(turnlock.Acquire("turn", "holder", time.Hour)), turnlock.ErrHeld)
	f.isStale("thief")
	f.commit(locks(turnlock.Fence("turn", "holder")))
	f.equal("lease", f.lease("turn"), held)
	f.commit(locks(turnlock.Release("turn", "holder")))
	f.equal("released lease", f.lease("turn"), turnlock.Lease{})
}

// isStale checks that token can do nothing to the lock on "turn", nor write under it.
func (f fixture) isStale(token string) {
	f.Helper()
	for _, op := range []turnlock.Op{
		turnlock.Renew("turn", token, time.Hour), turnlock.Fence("turn", token), turnlock.Release("turn", token),
	} {
		f.refused(store.Commit{Locks: []turnlock.Op{op}, Puts: put("review", token)}, turnlock.ErrLost)
	}
	f.commit(locks(turnlock.Drop("turn", token)))
	f.equal("review", f.get("review")[0], store.Record{})
}

func (f fixture) awaitExpiry(key string) {
	f.Helper()
	Eventually(f, "the lease expires", func() bool { return f.lease(key) == turnlock.Lease{} })
}

func expiredLockIsFree(f fixture) {
	f.commit(locks(turnlock.Acquire("turn", "late", 20*time.Millisecond), turnlock.Acquire("brief", "t", 1)))
	f.awaitExpiry("turn")
	f.awaitExpiry("brief")
	f.isStale("late")
	f.commit(locks(turnlock.Acquire("turn", "next", time.Hour)))
	f.isStale("late")
	f.equal("holder", f.lease("turn").Token, "next")
}

func renewMovesExpiry(f fixture) {
	for _, op := range []turnlock.Op{
		turnlock.Acquire("turn", "t", time.Hour), turnlock.Renew("turn", "t", 3*time.Hour), turnlock.Renew("turn", "t", 2*time.Hour),
	} {
		f.commit(locks(op))
		expiry, now := f.lease("turn").ExpiresAt, f.s.Now()
		f.equal("time left", expiry.Sub(now).Round(time.Hour), op.TTL)
		f.equal("in UTC", expiry.Location() == time.UTC && now.Location() == time.UTC, true)
	}
	f.commit(locks(turnlock.Renew("turn", "t", time.Millisecond)))
	f.awaitExpiry("turn")
}

// locksAgreeWithTurnlock matters most for a store that cannot call turnlock, as a script in Redis cannot.
func locksAgreeWithTurnlock(f fixture) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded, to be repeatable
	keys, tokens := [...]string{"a", "b"}, [...]string{"x", "1 y\n"}
	var model [len(keys)]turnlock.Lease
	for range 400 {
		var c store.Commit
		var want error
		next := model
		for range 1 + random.IntN(3) {
			k := random.IntN(len(keys))
			action := turnlock.ActionAcquire + turnlock.Action(random.UintN(5)) //nolint:gosec // under 5
			op := turnlock.Op{Action: action, Key: keys[k], Token: tokens[random.IntN(len(tokens))], TTL: time.Hour}
			if c.Lock(op); want == nil {
				next[k], want = op.Apply(next[k], f.s.Now())
			}
		}
		if f.refused(c, want); want == nil {
			model = next
		}
		for k, key := range keys {
			f.equal("holder of "+key, f.lease(key).Token, model[k].Token)
		}
	}
}
