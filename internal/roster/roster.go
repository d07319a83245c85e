// Package roster keeps who may call: invites, harnesses and their tokens, and the halts.
//
// They are one record, whose version every other commit checks, so a revocation or a halt is in force on every
// replica once its call returns. Only hashes of tokens and invite codes are stored.
package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const key = "roster"

// Changed is a watched index that changes whenever the roster does.
const Changed = store.WatchedPrefix + "roster"

// Service is safe for concurrent use.
type Service struct {
	store     store.Store
	adminHash string // of the configured admin token, which replaces the stored one
	cached    atomic.Pointer[Snapshot]
	decoding  sync.Mutex
	stamped   sync.Map // slug → when this process last stored that it was seen
}

// New makes a Service. Without an admin token, the one that MakeAdminToken stored holds.
func New(s store.Store, adminToken string) *Service {
	service := &Service{store: s}
	if adminToken != "" {
		service.adminHash = digest(adminToken)
	}
	service.cached.Store(&Snapshot{Roster: &thread.Roster{}})
	return service
}

type record struct {
	Roster    thread.Roster `json:"roster"`
	AdminHash string        `json:"admin_hash,omitempty"`
}

// Snapshot is the roster at one version. It is shared, so nobody changes it.
type Snapshot struct {
	*thread.Roster
	Version store.Version

	adminHash string
	byToken   map[string]*thread.Harness
}

// Guard lets c through only while the roster is still this one.
func (s *Snapshot) Guard(c *store.Commit) { c.Expect(key, s.Version) }

// Current reads the roster.
func (s *Service) Current(ctx context.Context) (*Snapshot, error) {
	known := s.cached.Load()
	stored, err := s.store.Refresh(ctx, key, known.Version)
	if err != nil {
		return nil, fmt.Errorf("read the roster: %w", err)
	}
	if stored.Version == known.Version {
		return known, nil
	}
	return s.adopt(stored)
}

// adopt decodes a version once. A change wakes every long poll at the same moment, and each keeps what it gets.
func (s *Service) adopt(stored store.Record) (*Snapshot, error) {
	s.decoding.Lock()
	defer s.decoding.Unlock()
	if known := s.cached.Load(); stored.Version == known.Version {
		return known, nil
	}
	doc, err := journal.Open[record](key, stored)
	if err != nil {
		return nil, err
	}
	next := &Snapshot{Roster: &doc.Value.Roster, Version: doc.Version, adminHash: doc.Value.AdminHash, byToken: map[string]*thread.Harness{}}
	for _, h := range next.Harnesses {
		if !h.Revoked {
			next.byToken[h.TokenHash] = h
		}
	}
	s.cached.Store(next)
	return next, nil
}

// Decide runs load-decide-commit until it ends in anything but a conflict. The first attempt gets the roster that this
// process last read. Its commit must carry the Guard, and one that succeeds without a commit must call Confirm. A
// refusal stands only if the roster is the same after it, so it never rests on a record that is newer than the roster.
func (s *Service) Decide(ctx context.Context, attempt func(*Snapshot) error) error {
	return store.Retry(ctx, func() error {
		snapshot := s.cached.Load()
		err := attempt(snapshot)
		if err == nil || errors.Is(err, store.ErrUnavailable) { // its commit may have gone through
			return err
		}
		return cmp.Or(s.Confirm(ctx, snapshot), err)
	})
}

// Confirm is store.ErrConflict unless the roster is still this one.
func (s *Service) Confirm(ctx context.Context, snapshot *Snapshot) error {
	current, err := s.Current(ctx)
	if err == nil && current.Version != snapshot.Version {
		return fmt.Errorf("%s: %w", key, store.ErrConflict)
	}
	return err
}

// change commits what edit does to the roster, with the event that it returns. Without a type, nothing happened.
func (s *Service) change(ctx context.Context, by *Caller, edit func(*record, *store.Commit, time.Time) (thread.Event, error)) error {
	return store.Retry(ctx, func() error {
		doc, err := journal.Load[record](ctx, s.store, key)
		if err != nil {
			return err
		}
		if err := by.CheckCurrent(&doc.Value.Roster); err != nil {
			return err
		}
		c, now := &store.Commit{}, s.store.Now()
		event, err := edit(&doc.Value, c, now)
		if err != nil || event.Type == "" {
			return err
		}
		if event.At = now; by != nil {
			event.Actor = by.Slug
		}
		signal := store.Entry{Index: Changed, Member: strconv.Itoa(doc.Head.Seq)}
		if _, err := doc.Stage(c, []thread.Event{event}, []store.Entry{signal}); err != nil {
			return err
		}
		if err := s.store.Commit(ctx, c); err != nil {
			return fmt.Errorf("store %s: %w", event.Type, err)
		}
		return nil
	})
}

// Record puts an admin's act on the roster's chain, in one commit with what act adds. An event without a type commits
// nothing. After a conflict act is called again.
func (s *Service) Record(ctx context.Context, by *Caller, act func(*store.Commit) (thread.Event, error)) error {
	return s.change(ctx, by, func(_ *record, c *store.Commit, _ time.Time) (thread.Event, error) { return act(c) })
}

// Events reads the chain of roster changes and halts.
func (s *Service) Events(ctx context.Context, caller *Caller, page wire.Page) (*wire.Events, error) {
	if err := caller.RequireServerAdmin(); err != nil {
		return nil, err
	}
	doc, err := journal.Load[record](ctx, s.store, key)
	if err != nil {
		return nil, err
	}
	return doc.Events(ctx, s.store, page)
}
