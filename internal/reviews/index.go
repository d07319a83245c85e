package reviews

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/thread"
)

const (
	commitIndex   = "heads"    // Commit and thread id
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

// Commit names a commit of a repository. It is the key of its job in jobs.Checks.
func Commit(repoID int64, sha string) string { return strconv.FormatInt(repoID, 10) + "/" + sha }

// CheckKey is the key of the record of what has been published on a Commit.
func CheckKey(commit string) string { return "check/" + commit }

// CheckProblem is the part of that record which the API shows.
type CheckProblem struct {
	Problem string `json:"problem,omitempty"` // why GitHub refused the last write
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

// scoreEvery lets a thread's changes in that time share one job for the scoreboard.
const scoreEvery = 10 * time.Second

// progressWait lets the next reviewer have its turn before GitHub hears of the last, and a quick one spare a write.
const progressWait = 250 * time.Millisecond

// followUps are the jobs that bring GitHub, the scoreboard and the hunt that a thread belongs to in line with a change.
func followUps(tx *Tx, j *Judged) []store.Entry {
	group, head := repos.Group(tx.Pull.Installation), Commit(tx.Pull.RepoID, tx.Pull.HeadSHA)
	wasGreen := tx.was.reason == consensus.Consensus || tx.was.reason == consensus.Override
	var marks []store.Entry
	switch {
	case !j.Green() && (wasGreen && tx.was.head == tx.Pull.HeadSHA || tx.published):
		marks = append(marks, jobs.Urgent(jobs.Checks, group, head, tx.Now))
	case tx.was.turn != nil && tx.was.round == tx.Round() && tx.was.reason == consensus.InReview && j.Reason == consensus.Waiting:
		marks = append(marks, jobs.Soon(jobs.Checks, group, head, tx.Now, progressWait))
	default:
		marks = append(marks, jobs.Mark(jobs.Checks, group, head, tx.Now))
	}
	if tx.was.head != "" && tx.was.head != tx.Pull.HeadSHA {
		marks = append(marks, jobs.Mark(jobs.Checks, group, Commit(tx.Pull.RepoID, tx.was.head), tx.Now))
	}
	for _, sha := range tx.MergeGroups {
		marks = append(marks, jobs.Urgent(jobs.Checks, group, Commit(tx.Pull.RepoID, sha), tx.Now))
	}
	if len(tx.Findings) > 0 {
		marks = append(marks, jobs.Mark(jobs.Comments, group, tx.ID(), tx.Now))
	}
	if len(tx.Reviews) > 0 {
		marks = append(marks, jobs.Timer(jobs.Scores, "", tx.ID(), tx.Now.Truncate(scoreEvery).Add(scoreEvery)))
	}
	if tx.Origin != nil {
		marks = append(marks, jobs.Mark(jobs.Hunts, group, tx.Origin.Finding, tx.Now))
	}
	return marks
}

// OnCommit loads the threads whose head is a Commit, by number.
func (s *Service) OnCommit(ctx context.Context, commit string) ([]*Judged, error) {
	members, err := s.Store.Range(ctx, store.Prefixed(commitIndex, commit+" "))
	if err != nil {
		return nil, fmt.Errorf("list the threads on %s: %w", commit, err)
	}
	for i, member := range members {
		members[i] = member[len(commit)+1:]
	}
	all, err := s.Load(ctx, members...)
	all = slices.DeleteFunc(all, func(j *Judged) bool { return Commit(j.Pull.RepoID, j.Pull.HeadSHA) != commit })
	slices.SortFunc(all, func(a, b *Judged) int { return a.Pull.Number - b.Pull.Number })
	return all, err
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

// Hunted is the finding that a commit was made to fix. It is stored at OriginKey before the commit is on any branch,
// so that the fixer is an author of the thread from its first moment.
type Hunted struct {
	Origin  thread.Origin        `json:"origin"`
	Finding thread.HuntedFinding `json:"finding"`
}

// OriginKey is the key of a Commit's Hunted.
func OriginKey(commit string) string { return "origin/" + commit }

func huntedKey(t *thread.Thread) string { return Key(t.ID()) + "/hunted" }
