package redis

import (
	"encoding/binary"
	"strconv"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// Results are kept in one hash for each span of time, and a commit is looked for in the latest two. The client's own
// resend names the same two, however late it arrives. Both figures are seconds.
const (
	resultSpan = 15
	resultLife = 60
)

var lockActions = [...]string{
	turnlock.ActionAcquire: "acquire",
	turnlock.ActionRenew:   "renew",
	turnlock.ActionFence:   "fence",
	turnlock.ActionRelease: "release",
	turnlock.ActionDrop:    "drop",
}

// commit is a [store.Commit] as the head of commit.lua describes it.
type commit struct {
	id, ends, news string
	steps          []step
	bytes          int
}

type step struct{ key, operand string }

func layOut(c *store.Commit) *commit {
	counts := [...]int{len(c.Checks), len(c.Locks), len(c.Puts) + len(c.Deletes), len(c.Removes), len(c.Adds), len(c.Feed)}
	ends, steps := make([]byte, 0, 4*len(counts)), 0
	for _, count := range counts {
		steps += count
		ends = binary.BigEndian.AppendUint32(ends, uint32(steps)) //nolint:gosec // far fewer fit in memory
	}
	out := &commit{id: encodeID(c.ID()), ends: string(ends), steps: make([]step, 0, steps)}
	if change, heard := c.Change(); heard {
		out.news = encodeChange(change)
	}
	add := func(key, operand string) {
		out.steps, out.bytes = append(out.steps, step{key, operand}), out.bytes+len(key)+len(operand)
	}
	for _, check := range c.Checks {
		add(recordPrefix+check.Key, encodeID(check.Version))
	}
	for _, op := range c.Locks {
		milliseconds := (op.TTL - 1).Milliseconds() + 1 // rounded up
		add(leasePrefix+op.Key, lockActions[op.Action]+"\x00"+strconv.FormatInt(milliseconds, 10)+"\x00"+op.Token)
	}
	for _, put := range c.Puts {
		add(recordPrefix+put.Key, out.id+string(put.Value))
	}
	for _, key := range c.Deletes {
		add(recordPrefix+key, "")
	}
	for _, e := range c.Removes {
		add(indexPrefix+e.Index, e.Member)
	}
	for _, e := range c.Adds {
		add(indexPrefix+e.Index, e.Member)
	}
	for _, value := range c.Feed {
		add(feedKey, string(value))
	}
	return out
}

// commitWords is the command that runs commit.lua on the commits. It points to their strings, since a pointer goes into
// an interface without an allocation.
func (s *Store) commitWords(commits []*commit) []any {
	keys := 6
	for _, c := range commits {
		keys += len(c.steps)
	}
	span := s.Now().Unix() / resultSpan
	words := append(make([]any, 0, 3+2*keys+3*len(commits)), "evalsha", commitScript.digest, keys,
		resultsKey(span), resultsKey(span-1), exportsKey, headKey, feedLastKey, absentKey)
	for _, c := range commits {
		for i := range c.steps {
			words = append(words, &c.steps[i].key)
		}
	}
	words = append(words, resultLife, len(commits), s.watch.channel, s.watch.origin+string(kindChanges), store.FeedLength, "")
	for _, c := range commits {
		for i := range c.steps {
			words = append(words, &c.steps[i].operand)
		}
	}
	for _, c := range commits {
		words = append(words, &c.id)
	}
	for _, c := range commits {
		words = append(words, &c.ends, &c.news)
	}
	return words
}

func resultsKey(span int64) string { return resultsPrefix + strconv.FormatInt(span, 10) }
