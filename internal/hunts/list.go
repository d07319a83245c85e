package hunts

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Get reads a hunt.
func (s *Service) Get(ctx context.Context, caller *roster.Caller, id string) (*wire.Hunt, error) {
	t, err := s.read(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	if t.Finding != nil {
		return nil, errUnknown
	}
	return showHunt(t.Hunt, t.repo, t.Roster), nil
}

// Finding reads a finding.
func (s *Service) Finding(ctx context.Context, caller *roster.Caller, id string) (*wire.HuntFinding, error) {
	t, err := s.read(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	if t.Finding == nil {
		return nil, errUnknown
	}
	return showFinding(caller, t.Finding, t.repo, t.Roster), nil
}

// List reads a page of the hunts in the caller's scope, newest first.
func (s *Service) List(ctx context.Context, caller *roster.Caller, q wire.HuntQuery) (*wire.Hunts, error) {
	ids, next, err := s.newest(ctx, caller, huntList, q.Repo, q.Page)
	if err != nil {
		return nil, err
	}
	hunts, err := showAll(ctx, s, caller, ids, func(h *hunt.Hunt) int64 { return h.RepoID }, showHunt)
	return &wire.Hunts{Hunts: hunts, NextCursor: next}, err
}

// Findings reads a page of the findings in the caller's scope, newest first.
func (s *Service) Findings(ctx context.Context, caller *roster.Caller, q wire.FindingQuery) (*wire.HuntFindings, error) {
	from := findingList
	switch stage := hunt.Stage(q.Stage); {
	case q.Attention && stage != "":
		return nil, thread.Invalidf("attention", "cannot be given with stage; ask for one of them")
	case q.Attention:
		from = attentionList
	case stage != "":
		if err := thread.OneOf("stage", &stage, hunt.Stages); err != nil {
			return nil, err
		}
		from = stageList(stage)
	}
	ids, next, err := s.newest(ctx, caller, from, q.Repo, q.Page)
	if err != nil {
		return nil, err
	}
	return s.findings(ctx, caller, ids, next)
}

// FindingsOf reads a page of one hunt's findings, in their hunter's order.
func (s *Service) FindingsOf(ctx context.Context, caller *roster.Caller, id string, page wire.Page) (*wire.HuntFindings, error) {
	size, err := page.Size()
	if err != nil {
		return nil, err
	}
	t, err := s.read(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	if t.Finding != nil {
		return nil, errUnknown
	}
	after, err := strconv.Atoi("0" + page.Cursor)
	if err != nil || after > len(t.Hunt.Findings) {
		return nil, wire.ErrBadCursor
	}
	var ids []string
	var next *string
	last := min(after+size, len(t.Hunt.Findings))
	for number := after + 1; number <= last; number++ {
		ids = append(ids, t.Hunt.FindingID(number))
	}
	if last < len(t.Hunt.Findings) {
		next = new(strconv.Itoa(last))
	}
	return s.findings(ctx, caller, ids, next)
}

func (s *Service) findings(ctx context.Context, caller *roster.Caller, ids []string, next *string) (*wire.HuntFindings, error) {
	show := func(f *hunt.Finding, repo *repos.Repo, halts *thread.Roster) *wire.HuntFinding {
		return showFinding(caller, f, repo, halts)
	}
	findings, err := showAll(ctx, s, caller, ids, func(f *hunt.Finding) int64 { return f.RepoID }, show)
	return &wire.HuntFindings{Findings: findings, NextCursor: next}, err
}

var cursorPattern = regexp.MustCompile(`^([0-9a-f]{14}_\d+_[a-z0-9-]+)?$`)

// newest takes a page of ids from a list.
func (s *Service) newest(ctx context.Context, caller *roster.Caller, from list, repo string, page wire.Page) (ids []string, next *string, err error) {
	size, err := page.Size()
	if err == nil && !cursorPattern.MatchString(page.Cursor) {
		err = wire.ErrBadCursor
	}
	if err == nil && repo != "" {
		err = thread.CheckRepo("repo", repo)
	}
	if err != nil {
		return nil, nil, err
	}
	scope, err := s.Repos.Scope(ctx, &caller.Grant, repo)
	if err != nil || scope.Empty() {
		return nil, nil, err
	}
	members, err := s.Repos.Newest(ctx, scope, []func(int64) string{from.of}, listedRepo, page.Cursor, size+1)
	if err != nil {
		return nil, nil, fmt.Errorf("list %s: %w", from, err)
	}
	if len(members) > size {
		members, next = members[:size], &members[size-1]
	}
	for _, member := range members {
		ids = append(ids, listedID(member))
	}
	return ids, next, nil
}

// showAll reads records in one call, and shows those that are in the caller's scope.
func showAll[T, Shown any](
	ctx context.Context, s *Service, caller *roster.Caller, ids []string, repoOf func(*T) int64, show func(*T, *repos.Repo, *thread.Roster) *Shown,
) ([]*Shown, error) {
	snapshot, err := s.Roster.Current(ctx)
	if err != nil {
		return nil, err
	}
	docs, err := journal.LoadAll[T](ctx, s.Store, ids, Key)
	if err != nil {
		return nil, fmt.Errorf("read a page of hunts or findings: %w", err)
	}
	shown := make([]*Shown, 0, len(ids))
	known := map[int64]*repos.Repo{}
	for _, doc := range docs {
		id := repoOf(&doc.Value)
		if known[id] == nil {
			if known[id], err = s.Repos.Get(ctx, id); err != nil {
				return nil, err
			}
		}
		if repo := known[id]; repo != nil && caller.Reads(repo.ID, repo.Name) {
			shown = append(shown, show(&doc.Value, repo, snapshot.Roster))
		}
	}
	return shown, nil
}
