package redis

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

//go:embed commit.lua
var commitSource string

var commitScript = newScript(commitSource)

var lockActions = [...]string{
	turnlock.ActionAcquire: "acquire",
	turnlock.ActionRenew:   "renew",
	turnlock.ActionFence:   "fence",
	turnlock.ActionRelease: "release",
	turnlock.ActionDrop:    "drop",
}

// Commit implements [store.Store]. Once queued, a commit is seen through whatever becomes of ctx.
func (s *Store) Commit(ctx context.Context, c *store.Commit) error {
	if err := c.Validate(); err != nil {
		return err
	}
	keys, args := s.commitArguments(c)
	reply, err := s.pipeline.eval(ctx, commitScript, keys, args...)
	if err != nil {
		return err
	}
	step, err := reply.Int()
	switch {
	case err != nil:
		return unavailable(err)
	case step == 0:
		return nil
	case step <= len(c.Checks):
		return fmt.Errorf("%s: %w", c.Checks[step-1].Key, store.ErrConflict)
	case step > len(c.Checks)+len(c.Locks):
		return fmt.Errorf("commit %d was changed and sent again", c.ID())
	}
	op := c.Locks[step-len(c.Checks)-1]
	if op.Action == turnlock.ActionAcquire {
		return fmt.Errorf("%s: %w", op.Key, turnlock.ErrHeld)
	}
	return fmt.Errorf("%s: %w", op.Key, turnlock.ErrLost)
}

// commitArguments lays c out as the head of commit.lua describes.
func (s *Store) commitArguments(c *store.Commit) (keys []string, args []any) {
	var notice []byte
	if change, heard := c.Change(); heard {
		notice = encodeChange(s.watch.origin, change)
	}
	steps := len(c.Checks) + len(c.Locks) + len(c.Puts) + len(c.Deletes) + len(c.Removes) + len(c.Adds) + len(c.Feed)
	result := resultPrefix + strconv.FormatUint(uint64(c.ID()), 36)
	keys = append(make([]string, 0, 4+steps), result, headKey, exportsKey, feedLastKey)
	args = append(make([]any, 0, 4+2*steps), encodeID(c.ID()), s.watch.channel, notice, store.FeedLength)
	step := func(key string, action, operand any) { keys, args = append(keys, key), append(args, action, operand) }

	for _, check := range c.Checks {
		step(recordPrefix+check.Key, "check", encodeID(check.Version))
	}
	for _, op := range c.Locks {
		milliseconds := (op.TTL - 1).Milliseconds() + 1 // rounded up
		step(leasePrefix+op.Key, lockActions[op.Action], strconv.FormatInt(max(milliseconds, 0), 10)+" "+op.Token)
	}
	for _, put := range c.Puts {
		step(recordPrefix+put.Key, "put", put.Value)
	}
	for _, key := range c.Deletes {
		step(recordPrefix+key, "delete", "")
	}
	for _, e := range c.Removes {
		step(indexPrefix+e.Index, "remove", e.Member)
	}
	for _, e := range c.Adds {
		step(indexPrefix+e.Index, "add", e.Member)
	}
	for _, value := range c.Feed {
		step(feedKey, "feed", value)
	}
	return keys, args
}
