package roster

import (
	"context"
	"time"

	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const maxPause = 7 * 24 * time.Hour

var errNoHarness = thread.Refuse(thread.NotFound, "no harness has that slug; conclave harnesses lists them")

// changeHarness is change for one harness that has joined.
func (s *Service) changeHarness(ctx context.Context, caller *Caller, slug string, edit func(*thread.Harness, *store.Commit, time.Time) (thread.EventType, error)) error {
	return s.change(ctx, caller, func(r *record, c *store.Commit, now time.Time) (thread.Event, error) {
		h := r.Roster.Harnesses[slug]
		if h == nil {
			return thread.Event{}, errNoHarness
		}
		happened, err := edit(h, c, now)
		return thread.Event{Type: happened, Harness: slug}, err
	})
}

// Revoke shuts a harness out for good. Its turns, approvals and votes against findings lapse at once for every
// reader, and a job takes the checks back.
func (s *Service) Revoke(ctx context.Context, caller *Caller, slug string) error {
	if err := caller.Require(thread.RoleAdmin); err != nil {
		return err
	}
	return s.changeHarness(ctx, caller, slug, func(h *thread.Harness, c *store.Commit, now time.Time) (thread.EventType, error) {
		if err := caller.requireAdminOver(h.Repos...); err != nil || h.Revoked {
			return "", err
		}
		h.Revoked = true
		c.Add(jobs.Urgent(jobs.Refresh, "", jobs.Everything, now), jobs.Mark(jobs.Hunts, "", jobs.Everything, now))
		return "harness.revoked", nil
	})
}

// Rotate replaces a harness's token, for an admin or the harness itself. Its identity and live turns stay.
func (s *Service) Rotate(ctx context.Context, caller *Caller, slug string) (*wire.Credential, error) {
	self := caller.Joined && caller.Slug == slug
	if err := caller.Require(thread.RoleAdmin); err != nil && !self {
		return nil, err
	}
	credential := &wire.Credential{Slug: slug, Token: newSecret("token")}
	return credential, s.changeHarness(ctx, caller, slug, func(h *thread.Harness, _ *store.Commit, _ time.Time) (thread.EventType, error) {
		if h.Revoked {
			return "", errNoHarness
		}
		if err := caller.requireAdminOver(h.Repos...); err != nil && !self {
			return "", err
		}
		h.TokenHash = digest(credential.Token)
		return "harness.rotated", nil
	})
}

// Pause keeps turns from the caller for a while, at most a week.
func (s *Service) Pause(ctx context.Context, caller *Caller, seconds int) error {
	return s.changeHarness(ctx, caller, caller.Slug, func(h *thread.Harness, _ *store.Commit, now time.Time) (thread.EventType, error) {
		h.PausedUntil = now.Add(time.Duration(min(seconds, int(maxPause/time.Second))) * time.Second)
		return "harness.paused", nil
	})
}
