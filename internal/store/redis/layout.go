package redis

import (
	"encoding/binary"
	"math/rand/v2"
	"strconv"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// resultLife is the seconds for which a run's result is kept: far longer than the client goes on sending it.
const resultLife = 60

var lockActions = [...]string{
	turnlock.ActionAcquire: "acquire",
	turnlock.ActionRenew:   "renew",
	turnlock.ActionFence:   "fence",
	turnlock.ActionRelease: "release",
	turnlock.ActionDrop:    "drop",
}

// commit is a [store.Commit] as the head of commit.lua describes it.
type commit struct {
	ends  [6]int
	news  string
	steps []step
	bytes int
}

type step struct{ key, operand string }

func layOut(c *store.Commit) *commit {
	out, id, steps := &commit{}, encodeID(c.ID()), 0
	for kind, count := range [...]int{len(c.Checks), len(c.Locks), len(c.Puts) + len(c.Deletes), len(c.Removes), len(c.Adds), len(c.Feed)} {
		steps += count
		out.ends[kind] = steps
	}
	out.steps = make([]step, 0, steps)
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
		add(recordPrefix+put.Key, id+string(put.Value))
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
	keys, ends := 6, make([]byte, 0, 24*len(commits))
	for _, c := range commits {
		keys += len(c.steps)
		for _, end := range c.ends {
			ends = binary.BigEndian.AppendUint32(ends, uint32(end)) //nolint:gosec // far fewer fit in memory
		}
	}
	run := rand.Uint64() | 1 //nolint:gosec // unique, not secret
	words := append(make([]any, 0, 3+2*keys+len(commits)), "evalsha", commitScript.digest, keys,
		resultPrefix+strconv.FormatUint(run, 36), exportsKey, headKey, feedLastKey, feedKey, absentKey)
	for _, c := range commits {
		for i := range c.steps {
			words = append(words, &c.steps[i].key)
		}
	}
	words = append(words, resultLife, encodeID(run), s.watch.channel, s.watch.origin+string(kindChanges), store.FeedLength, ends)
	for _, c := range commits {
		for i := range c.steps {
			words = append(words, &c.steps[i].operand)
		}
	}
	for _, c := range commits {
		words = append(words, &c.news)
	}
	return words
}
