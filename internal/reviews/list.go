package reviews

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/view"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Get reads a thread, with all its texts.
func (s *Service) Get(ctx context.Context, caller *roster.Caller, id string) (*wire.Thread, error) {
	j, err := s.Read(ctx, caller, id)
	return s.shown(ctx, j, err)
}

// Events reads a page of a thread's chain.
func (s *Service) Events(ctx context.Context, caller *roster.Caller, id string, page wire.Page) (*wire.Events, error) {
	j, err := s.Read(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	return j.doc.Events(ctx, s.Store, page)
}

// List reads a page of the threads in the caller's scope. Only a thread asked for by its address has its long texts.
func (s *Service) List(ctx context.Context, caller *roster.Caller, q wire.ThreadQuery) (*wire.Threads, error) {
	found, cursor, err := s.Find(ctx, caller, q)
	if err != nil {
		return nil, err
	}
	page := &wire.Threads{Threads: make([]*wire.Thread, len(found))}
	for i, j := range found {
		if q.PRURL == "" {
			page.Threads[i] = view.Thread(j.Thread, j.Judgement, s.GitHub.WebURL())
		} else if page.Threads[i], err = s.shown(ctx, j, nil); err != nil {
			return nil, err
		}
	}
	if cursor != "" {
		page.NextCursor = &cursor
	}
	return page, nil
}

var cursorPattern = regexp.MustCompile(`^([0-9a-f]{14}_\d+-\d+)?$`)

// Find is List as judged threads and the next cursor, which is empty on the last page.
func (s *Service) Find(ctx context.Context, caller *roster.Caller, q wire.ThreadQuery) ([]*Judged, string, error) {
	size, states, err := readQuery(q)
	if err != nil {
		return nil, "", err
	}
	ids, cursor, err := s.candidates(ctx, caller, q, states, size)
	if err != nil {
		return nil, "", err
	}
	found, err := s.Load(ctx, ids...)
	now := s.Store.Now()
	return slices.DeleteFunc(found, func(j *Judged) bool {
		if !caller.Reads(j.Pull.RepoID, j.Pull.Repo) || !slices.Contains(states, j.State) || q.PRURL != "" && q.Repo != "" && !strings.EqualFold(q.Repo, j.Pull.Repo) {
			return true
		}
		return q.Claimable && (!caller.Joined || !caller.Takes(thread.KindReview) || j.Terms.Outsider ||
			j.CheckClaim(j.Thread, caller.Harness, j.Roster.Roster, now) != nil)
	}), cursor, err
}

func readQuery(q wire.ThreadQuery) (size int, states []consensus.State, err error) {
	if size, err = q.Size(); err != nil {
		return 0, nil, err
	}
	if !cursorPattern.MatchString(q.Cursor) {
		return 0, nil, wire.ErrBadCursor
	}
	if q.Repo != "" {
		err = thread.CheckRepo("repo", q.Repo)
	}
	if q.State == "" || err != nil {
		return size, consensus.States, err
	}
	state := consensus.State(q.State)
	err = thread.OneOf("state", &state, consensus.States)
	return size, []consensus.State{state}, err
}

// candidates takes ids from the index that fits the query best.
func (s *Service) candidates(ctx context.Context, caller *roster.Caller, q wire.ThreadQuery, states []consensus.State, size int) (ids []string, cursor string, err error) {
	name, number := q.Repo, 0
	if q.PRURL != "" {
		if name, number, err = thread.ParsePullURL(s.GitHub.WebURL(), q.PRURL); err != nil {
			return nil, "", err
		}
	}
	var members []string
	scope, err := s.Repos.Scope(ctx, &caller.Grant, name)
	switch {
	case err != nil, scope.Empty():
	case number != 0:
		return []string{thread.ID(scope.IDs[0], number)}, "", nil
	case q.Claimable:
		members, err = s.Turns.Offered(ctx, caller, scope.Has, q.Cursor, size+1)
	default:
		var indexes []func(int64) string
		for _, state := range states {
			indexes = append(indexes, func(repoID int64) string { return stateIndex(state, repoID) })
		}
		members, err = s.Repos.Newest(ctx, scope, indexes, listedRepo, q.Cursor, size+1)
	}
	if err != nil {
		return nil, "", fmt.Errorf("list threads: %w", err)
	}
	if len(members) > size {
		members, cursor = members[:size], members[size-1]
	}
	for _, member := range members {
		ids = append(ids, listedID(member))
	}
	return ids, cursor, nil
}
