// Package prune removes the threads of pull requests that were closed long ago.
//
// A thread goes whole or not at all, and only if it has not changed since it was chosen, in a commit that also names
// it and its last hash on the roster's chain. So a prune that is cut short is finished by running it again.
package prune

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/scoreboard"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// threadsPerCommit keeps a commit short, and its event readable.
const threadsPerCommit = 50

const pruned thread.EventType = "threads.pruned"

// Service is safe for concurrent use.
type Service struct {
	Store   store.Store
	Roster  *roster.Service
	Reviews *reviews.Service
}

// candidate is a thread as it was chosen.
type candidate struct {
	version store.Version
	repo    string
	below   []string // the keys of what else belongs to it
}

// Prune counts the threads that are old enough and, if told to, removes them.
func (s *Service) Prune(ctx context.Context, caller *roster.Caller, req wire.PruneRequest) (*wire.Pruned, error) {
	if err := caller.RequireServerAdmin(); err != nil {
		return nil, err
	}
	before, err := parseDate(req.Before, s.Store.Now())
	if err != nil {
		return nil, err
	}
	chosen, err := s.choose(ctx, before)
	if err == nil && req.Remove && len(chosen) > 0 {
		err = s.removeAll(ctx, caller, chosen)
	}
	if err != nil {
		return nil, fmt.Errorf("prune: %w", err)
	}
	answer := &wire.Pruned{Before: before, Removed: req.Remove, Threads: len(chosen), ByRepo: map[string]int{}}
	for _, c := range chosen {
		answer.ByRepo[c.repo]++
	}
	return answer, nil
}

func parseDate(text string, now time.Time) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		date, err = time.Parse(time.RFC3339, text)
	}
	if err != nil {
		return date, thread.Invalidf("before", "must be a date such as 2026-01-31, or a time such as 2026-01-31T12:00:00Z")
	}
	if date.After(now) {
		return date, thread.Invalidf("before", "must not be in the future")
	}
	return date, nil
}

// choose goes by a pull request's last change on GitHub, which is never earlier than its closing.
func (s *Service) choose(ctx context.Context, before time.Time) (map[string]*candidate, error) {
	chosen := map[string]*candidate{}
	for j, err := range s.Reviews.InState(ctx, consensus.Closed) {
		if err != nil {
			return nil, err
		}
		if j.Pull.Closed && j.Pull.UpdatedAt.Before(before) && j.Turns.Live == nil {
			chosen[j.ID()] = &candidate{version: j.Version(), repo: j.Pull.Repo}
		}
	}
	return chosen, nil
}

// removeAll leaves in chosen the threads that it has removed. A store lists its keys only by exporting them.
func (s *Service) removeAll(ctx context.Context, caller *roster.Caller, chosen map[string]*candidate) error {
	err := s.Store.Export(ctx, func(key string, _ []byte) error {
		if c := chosen[reviews.Owner(key)]; c != nil {
			c.below = append(c.below, key)
		}
		return nil
	}, func(store.Entry) error { return nil })
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(chosen)), threadsPerCommit) {
		var gone []string
		err := s.Roster.Record(ctx, caller, func(c *store.Commit) (event thread.Event, err error) {
			gone, event, err = s.remove(ctx, c, ids, chosen)
			return event, err
		})
		if err != nil {
			return err
		}
		for _, id := range ids {
			if !slices.Contains(gone, id) {
				delete(chosen, id)
			}
		}
	}
	return nil
}

// remove adds to c the removal of those threads that are still as they were chosen.
func (s *Service) remove(ctx context.Context, c *store.Commit, ids []string, chosen map[string]*candidate) (gone []string, e thread.Event, err error) {
	threads, err := s.Reviews.Load(ctx, ids...)
	if err != nil {
		return nil, e, err
	}
	threads = slices.DeleteFunc(threads, func(j *reviews.Judged) bool { return j.Version() != chosen[j.ID()].version })
	var lines []string
	for _, j := range threads {
		j.Erase(c)
		c.Deletes = append(c.Deletes, chosen[j.ID()].below...)
		c.Deletes = append(c.Deletes, scoreboard.Key(j.ID())) // it may have been counted since the export
		if err := publish.ForgetThread(ctx, s.Store, c, j.ID()); err != nil {
			return nil, e, err
		}
		gone, e.Type = append(gone, j.ID()), pruned
		lines = append(lines, fmt.Sprintf("%s %s#%d event %d hash %s", j.ID(), j.Pull.Repo, j.Pull.Number, j.Head().Seq, j.Head().Hash))
	}
	e.Detail = strings.Join(lines, "\n")
	for _, j := range threads {
		if err := s.forgetCommits(ctx, c, j.Thread, gone); err != nil {
			return nil, e, err
		}
	}
	return gone, e, nil
}

// forgetCommits removes what is known of a thread's commits, but for those that are the head of a thread that stays.
func (s *Service) forgetCommits(ctx context.Context, c *store.Commit, t *thread.Thread, gone []string) error {
	shas := slices.Clone(t.MergeGroups)
	for _, round := range t.Rounds {
		shas = append(shas, round.HeadSHA)
	}
	for _, sha := range shas {
		commit := reviews.Commit(t.Pull.RepoID, sha)
		sharers, err := s.Reviews.OnCommit(ctx, commit)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(sharers, func(j *reviews.Judged) bool { return !slices.Contains(gone, j.ID()) }) {
			continue
		}
		c.Deletes = append(c.Deletes, reviews.OriginKey(commit))
		if err := publish.ForgetCommit(ctx, s.Store, c, commit); err != nil {
			return err
		}
	}
	return nil
}
