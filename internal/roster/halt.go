package roster

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func haltScope(repo string) string { return cmp.Or(repo, "*/*") }

// Halt stops new work on a repository, or on all. repoID is 0 for one that the server has not heard of.
func (s *Service) Halt(ctx context.Context, caller *Caller, req wire.HaltRequest, repoID int64) (*thread.Halt, error) {
	err := cmp.Or(caller.Require(thread.RoleAdmin), thread.RequireText("reason", req.Reason, thread.MaxBody))
	if err == nil && req.Repo != "" {
		err = thread.CheckRepo("repo", req.Repo)
	}
	if err := cmp.Or(err, caller.requireAdminOver(haltScope(req.Repo))); err != nil {
		return nil, err
	}
	halt := &thread.Halt{ID: strings.ToLower(rand.Text()[:10]), Repo: req.Repo, RepoID: repoID, Reason: req.Reason, By: caller.Slug}
	return halt, s.change(ctx, caller, func(r *record, _ *store.Commit, now time.Time) (thread.Event, error) {
		halt.At = now
		r.Roster.Halts = append(r.Roster.Halts, *halt)
		return thread.Event{Type: "halt.started", Detail: halt.ID + " on " + haltScope(halt.Repo) + ": " + halt.Reason}, nil
	})
}

// Resume ends a halt.
func (s *Service) Resume(ctx context.Context, caller *Caller, id string) error {
	if err := caller.Require(thread.RoleAdmin); err != nil {
		return err
	}
	return s.change(ctx, caller, func(r *record, _ *store.Commit, _ time.Time) (thread.Event, error) {
		i := slices.IndexFunc(r.Roster.Halts, func(h thread.Halt) bool { return h.ID == id })
		if i < 0 {
			return thread.Event{}, thread.Refuse(thread.NotFound, "no halt with that id is in force; GET /v1/halts lists them")
		}
		scope := haltScope(r.Roster.Halts[i].Repo)
		r.Roster.Halts = slices.Delete(r.Roster.Halts, i, i+1)
		return thread.Event{Type: "halt.ended", Detail: id + " on " + scope}, caller.requireAdminOver(scope)
	})
}

// Halts lists the halts that bear on the caller's scope.
func (s *Service) Halts(ctx context.Context, caller *Caller) (*wire.Halts, error) {
	snapshot, err := s.Current(ctx)
	if err != nil {
		return nil, err
	}
	halts := &wire.Halts{Halts: []thread.Halt{}}
	for _, halt := range snapshot.Halts {
		if halt.Repo == "" || caller.Covers(halt.Repo) {
			halts.Halts = append(halts.Halts, halt)
		}
	}
	return halts, nil
}
