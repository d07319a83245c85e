package reviews

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
)

const (
	commitIndex   = "heads"    // Commit and thread id
	baseIndex     = "bases"    // repository id, base branch and thread id, of the open pull requests whose merge base is known
	objectedIndex = "objected" // ids of the threads that only a maintainer's objection holds back
	dormantIndex  = "dormant"  // ids of the open pull requests that a change of policy could bring under review
)

// stateIndex lists the threads in a state, of one repository or of all for 0, as "round start_id".
func stateIndex(state consensus.State, repoID int64) string {
	if repoID == 0 {
		return "threads/" + string(state)
	}
	return "threads/" + string(state) + "/" + strconv.FormatInt(repoID, 10)
}

func listedID(member string) string {
	_, id, _ := strings.Cut(member, "_")
	return id
}

// entries derives all of a thread's index entries.
func entries(j *Judged, now time.Time) []store.Entry {
	id, pull, started := j.ID(), &j.Pull, j.Current().StartedAt
	listed, group := store.Stamp(started)+"_"+id, repos.Group(pull.Installation)
	all := []store.Entry{
		{Index: stateIndex(j.State, 0), Member: listed},
		{Index: stateIndex(j.State, pull.RepoID), Member: listed},
		{Index: commitIndex, Member: Commit(pull.RepoID, pull.HeadSHA) + " " + id},
	}
	if audience := j.Offer(j.Thread, now); audience != nil {
		all = append(all, turns.Offer(id, started, audience))
	}
	if due := j.NextChange(j.Thread, now); !due.IsZero() {
		all = append(all, jobs.Timer(jobs.Timers, "", id, due))
	}
	if round := j.Current(); round.MergeBase != "" && !pull.Closed {
		all = append(all, store.Entry{Index: baseIndex, Member: basePrefix(pull.RepoID, round.BaseRef) + id})
	}
	if j.Reason == consensus.Objection {
		all = append(all, store.Entry{Index: objectedIndex, Member: id})
	}
	if j.State == consensus.Closed && !pull.Closed {
		all = append(all, store.Entry{Index: dormantIndex, Member: id})
	}
	if !j.Terms.Read && (j.State != consensus.Closed || j.Terms.Source == "" && !pull.Closed && !j.Uninstalled) {
		all = append(all, jobs.Timer(jobs.Refresh, group, id, j.ActiveAt.Add(time.Second)))
	}
	return all
}

// Objected lists the pull requests of a repository that only a maintainer's objection holds back.
func (s *Service) Objected(ctx context.Context, repoID int64) iter.Seq2[int, error] {
	prefix := strconv.FormatInt(repoID, 10) + "-"
	return func(yield func(int, error) bool) {
		for id, err := range store.Members(ctx, s.Store, store.Prefixed(objectedIndex, prefix)) {
			number, _ := strconv.Atoi(strings.TrimPrefix(id, prefix)) // the server wrote it
			if !yield(number, err) {
				return
			}
		}
	}
}

// Count is how many threads are in a state, in one repository or in all for 0.
func (s *Service) Count(ctx context.Context, state consensus.State, repoID int64) (int, error) {
	return s.Store.Count(ctx, stateIndex(state, repoID))
}

func listedRepo(member string) int64 {
	digits, _, _ := strings.Cut(listedID(member), "-")
	id, _ := strconv.ParseInt(digits, 10, 64) // the server wrote it
	return id
}
