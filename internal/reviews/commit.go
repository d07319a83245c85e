package reviews

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// Commit names a commit of a repository. It is the key of its job in jobs.Checks.
func Commit(repoID int64, sha string) string { return strconv.FormatInt(repoID, 10) + "/" + sha }

// CheckKey is the key of the record of what has been published on a Commit.
func CheckKey(commit string) string { return "check/" + commit }

// CheckNotes is the part of that record which is not the publisher's alone.
type CheckNotes struct {
	Problem   string    `json:"problem,omitempty"`   // why GitHub refused the last write
	LookAgain time.Time `json:"look_again,omitzero"` // when to make sure that GitHub shows no write that the record lacks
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
