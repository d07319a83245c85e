package repos

import (
	"context"
	"errors"
	"slices"

	"github.com/conclave/conclave/internal/github"
)

// Seen takes in a delivery's account of a repository, and returns the record.
func (s *Service) Seen(ctx context.Context, facts Facts) (*Repo, error) {
	return s.change(ctx, facts.ID, func(r *Repo) (err error) {
		switch {
		case r.version == 0:
			r.Facts = facts
		case r.Facts != facts:
			err = s.verify(ctx, r, facts.Name)
		}
		return err
	})
}

// Verify asks GitHub where a repository that the server knows now is, trying a likely name before the recorded one.
func (s *Service) Verify(ctx context.Context, id int64, likely string) (*Repo, error) {
	return s.change(ctx, id, func(r *Repo) error {
		if r.version == 0 {
			return ErrUnknown
		}
		return s.verify(ctx, r, likely)
	})
}

// ErrUnknown is a repository that the server has no record of.
var ErrUnknown = errors.New("the repository is not known")

func (s *Service) verify(ctx context.Context, r *Repo, likely string) error {
	for _, name := range slices.Compact([]string{likely, r.Name}) {
		if facts, found, err := s.ask(ctx, r.ID, name); err != nil || found {
			if found {
				r.Facts = facts
			}
			return err
		}
	}
	r.Gone = true
	return nil
}

// ask reads a repository from GitHub by name; id is 0 if any that has the name will do.
func (s *Service) ask(ctx context.Context, id int64, name string) (facts Facts, found bool, err error) {
	installation, err := s.github.InstallationFor(ctx, name)
	if errors.Is(err, github.ErrNotFound) || err == nil && installation.Suspended {
		return facts, false, nil
	}
	if err != nil {
		return facts, false, err
	}
	info, err := s.github.Repo(installation.ID, id, name).Info(ctx)
	if errors.Is(err, github.ErrNotFound) || LostAccess(err) {
		return facts, false, nil
	}
	return FactsOf(installation.ID, info), err == nil, err
}

// LostAccess reports whether a call failed because its installation is suspended or removed.
func LostAccess(err error) bool {
	return errors.Is(err, github.ErrSuspended) || errors.Is(err, github.ErrUninstalled)
}
