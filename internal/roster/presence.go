package roster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	connectedFor = 2 * time.Minute
	stampEvery   = 10 * time.Second // so that a busy harness costs few writes
)

// Presence is kept apart from the roster, whose every change makes commits in flight start again.
func seenKey(slug string) string { return key + "/seen/" + slug }

// Seen notes that a harness has asked for a turn or sent a heartbeat.
func (s *Service) Seen(ctx context.Context, slug string) error {
	now := s.store.Now()
	last, _ := s.stamped.Load(slug)
	if at, ok := last.(time.Time); ok && now.Sub(at) < stampEvery {
		return nil
	}
	c := &store.Commit{}
	if err := c.Save(seenKey(slug), now); err != nil {
		return err
	}
	if err := s.store.Commit(ctx, c); err != nil {
		return fmt.Errorf("note that %s is connected: %w", slug, err)
	}
	s.stamped.Store(slug, now)
	return nil
}

// Connected reports whether a harness has been seen in the last two minutes.
func (s *Service) Connected(ctx context.Context, slug string) (bool, error) {
	shown, err := s.Show(ctx, &thread.Harness{Slug: slug})
	return err == nil && shown.Connected, err
}

// Show is a harness as the API shows it.
func (s *Service) Show(ctx context.Context, h *thread.Harness) (*wire.Harness, error) {
	seen, version, err := store.Load[time.Time](ctx, s.store, seenKey(h.Slug))
	if err != nil {
		return nil, fmt.Errorf("read when %s was seen: %w", h.Slug, err)
	}
	now := s.store.Now()
	shown := &wire.Harness{Slug: h.Slug, Grant: h.Grant, JoinedAt: h.JoinedAt, Revoked: h.Revoked}
	if version != 0 {
		shown.LastSeenAt, shown.Connected = &seen, !h.Revoked && now.Sub(seen) < connectedFor
	}
	if h.Paused(now) {
		shown.PausedUntil = &h.PausedUntil
	}
	return shown, nil
}

// Harnesses lists, for an admin, the harnesses whose scope lies within the caller's.
func (s *Service) Harnesses(ctx context.Context, caller *Caller, query wire.HarnessQuery) (*wire.Harnesses, error) {
	if err := caller.Require(thread.RoleAdmin); err != nil {
		return nil, err
	}
	size, err := query.Size()
	if err != nil {
		return nil, err
	}
	snapshot, err := s.Current(ctx)
	if err != nil {
		return nil, err
	}
	page := &wire.Harnesses{Harnesses: []wire.Harness{}}
	for _, slug := range slices.Sorted(maps.Keys(snapshot.Harnesses)) {
		h := snapshot.Harnesses[slug]
		if slug <= query.Cursor || h.Revoked && !query.Revoked || caller.requireAdminOver(h.Repos...) != nil {
			continue
		}
		if len(page.Harnesses) == size {
			page.NextCursor = &page.Harnesses[size-1].Slug
			break
		}
		shown, err := s.Show(ctx, h)
		if err != nil {
			return nil, err
		}
		page.Harnesses = append(page.Harnesses, *shown)
	}
	return page, nil
}
