package reviews

import (
	"cmp"
	"context"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/view"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// shown ends a use case that answers with the thread.
func (s *Service) shown(ctx context.Context, j *Judged, err error) (*wire.Thread, error) {
	if err == nil {
		err = s.Fill(ctx, j.Thread)
	}
	if err != nil {
		return nil, err
	}
	shown := view.Thread(j.Thread, j.Judgement, s.GitHub.WebURL())
	shown.Problem, err = s.Problem(ctx, j)
	return shown, err
}

// Problem is what keeps a thread from being reviewed or its check from being published, if anything.
func (s *Service) Problem(ctx context.Context, j *Judged) (string, error) {
	check, _, err := store.Load[CheckNotes](ctx, s.Store, CheckKey(Commit(j.Pull.RepoID, j.Pull.HeadSHA)))
	return cmp.Or(j.Problem(), check.Problem), err
}

// IsMaintainer reports whether a GitHub login is a person with write access to the pull request's repository.
func (s *Service) IsMaintainer(ctx context.Context, pull *thread.Pull, roster *thread.Roster, login string) (bool, error) {
	if !roster.IsPerson(login) {
		return false, nil
	}
	return s.repoOf(pull).CanWrite(ctx, login)
}

// rule runs a maintainer's ruling, for an admin or for a signed-in person with write access.
func (s *Service) rule(ctx context.Context, caller *roster.Caller, id string, ruling func(*Tx, consensus.Maintainer) error) (*wire.Thread, error) {
	j, err := s.Update(ctx, caller, id, func(tx *Tx) error {
		if !caller.Person {
			if err := caller.Require(thread.RoleAdmin); err != nil {
				return err
			}
		} else if ok, err := s.IsMaintainer(ctx, &tx.Pull, tx.Roster, caller.Slug); err != nil {
			return err
		} else if !ok {
			return thread.Refuse(thread.Forbidden, "this needs a person with write access to %s; ask a maintainer", tx.Pull.Repo)
		}
		return ruling(tx, consensus.Maintainer{Name: caller.Slug, Person: caller.Person})
	})
	return s.shown(ctx, j, err)
}

// Dismiss closes a finding for good.
func (s *Service) Dismiss(ctx context.Context, caller *roster.Caller, id, finding string, req wire.DismissRequest) (*wire.Thread, error) {
	return s.rule(ctx, caller, id, func(tx *Tx, m consensus.Maintainer) error {
		return consensus.Dismiss(tx.Thread, m, []string{finding}, req.Reason, tx.Roster, tx.Now)
	})
}

// Override makes a head green on a maintainer's word.
func (s *Service) Override(ctx context.Context, caller *roster.Caller, id string, req wire.RulingRequest) (*wire.Thread, error) {
	return s.rule(ctx, caller, id, func(tx *Tx, m consensus.Maintainer) error {
		return consensus.Overrule(tx.Thread, m, req.HeadSHA, req.Reason, tx.Roster, tx.Now)
	})
}

// Review starts a fresh round on the head.
func (s *Service) Review(ctx context.Context, caller *roster.Caller, id string, req wire.RulingRequest) (*wire.Thread, error) {
	return s.rule(ctx, caller, id, func(tx *Tx, m consensus.Maintainer) error {
		return s.Restart(ctx, tx, m, req.HeadSHA, req.Reason)
	})
}

// Restart is consensus.Restart, and reads the new round's terms.
func (s *Service) Restart(ctx context.Context, tx *Tx, m consensus.Maintainer, sha, reason string) error {
	repo, err := s.knownRepo(ctx, tx.Pull.RepoID)
	if err != nil {
		return err
	}
	if err := consensus.Restart(tx.Thread, m, sha, reason, tx.Roster, tx.Now); err != nil {
		return err
	}
	return s.prepareOrDefer(ctx, tx, repo)
}

// Resolve ends a round's turns on a reviewer's word.
func (s *Service) Resolve(ctx context.Context, caller *roster.Caller, id string, req wire.ResolveRequest) (*wire.Thread, error) {
	j, err := s.Update(ctx, caller, id, func(tx *Tx) error {
		if err := caller.Require(thread.RoleReviewer); err != nil {
			return err
		}
		return consensus.Resolve(tx.Thread, caller.Slug, req.Note, tx.Roster, tx.Now)
	})
	return s.shown(ctx, j, err)
}
