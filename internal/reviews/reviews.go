// Package reviews is what can be done to a thread. Every use case loads the thread, lets the rules decide, and
// commits the result with its events, index entries and the jobs that follow from it; it starts again on a conflict.
//
// It reads GitHub and never writes to it. A refusal is a *thread.Refusal and has changed nothing.
package reviews

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/thread"
)

// Deps is what a Service is made of.
type Deps struct {
	Store  store.Store
	Roster *roster.Service
	Repos  *repos.Service
	Turns  *turns.Service
	GitHub *github.App
	Log    *slog.Logger
	// Lease is how long a placement holds.
	Lease time.Duration
}

// Service is safe for concurrent use.
type Service struct {
	Deps
	diffs *lru.Cache[string, []byte]
	memos *lru.Cache[string, *memo] // by key
}

// New makes a Service, and has it keep the turns on threads.
func New(deps Deps) *Service {
	diffs, _ := lru.New[string, []byte](cachedDiffs) // fails only for a size below 1
	memos, _ := lru.New[string, *memo](maxMemos)
	s := &Service{Deps: deps, diffs: diffs, memos: memos}
	deps.Turns.AddDesk(desk{s})
	return s
}

// record is a thread as it is stored.
type record struct {
	Thread thread.Thread    `json:"thread"`
	Reason consensus.Reason `json:"reason"` // as last judged, to tell when it changes
}

const keyPrefix = "thread/"

// Key is the key of a thread's record. Whatever else belongs to the thread is stored below it.
func Key(id string) string { return keyPrefix + id }

var idPattern = regexp.MustCompile(`^\d{1,19}-\d{1,10}$`)

// ErrNoThread is also the answer for a thread outside the caller's scope.
var ErrNoThread = thread.Refuse(thread.NotFound, "no thread in your scope has that id; GET /v1/threads lists them")

// Judged is a thread at one moment. Its long texts are not loaded until Fill.
type Judged struct {
	*thread.Thread
	*consensus.Judgement
	Roster *roster.Snapshot

	doc *journal.Doc[record]
}

// Head is the last link of the thread's chain.
func (j *Judged) Head() journal.Head { return j.doc.Head }

// Guard lets c through only while the thread and the roster are as they were judged.
func (j *Judged) Guard(c *store.Commit) {
	c.Expect(j.doc.Key, j.doc.Version)
	j.Roster.Guard(c)
}

// Load reads and judges threads, and writes nothing. One that does not exist is left out.
func (s *Service) Load(ctx context.Context, ids ...string) ([]*Judged, error) {
	docs, err := journal.LoadAll[record](ctx, s.Store, ids, Key)
	if err != nil {
		return nil, fmt.Errorf("read threads: %w", err)
	}
	snapshot, err := s.Roster.Current(ctx) // second, so that no thread is newer than the roster that judges it
	if err != nil {
		return nil, err
	}
	var all []*Judged
	for _, doc := range docs {
		t := &doc.Value.Thread
		if err := s.Turns.Look(ctx, &t.Turns, true); err != nil {
			return nil, err
		}
		now := s.Store.Now()
		consensus.Advance(t, snapshot.Roster, now)
		all = append(all, &Judged{Thread: t, Judgement: consensus.Judge(t, now), Roster: snapshot, doc: doc})
	}
	return all, nil
}

// Read is Load for one thread in a caller's scope. A nil caller is the server itself.
func (s *Service) Read(ctx context.Context, caller *roster.Caller, id string) (*Judged, error) {
	if !idPattern.MatchString(id) {
		return nil, ErrNoThread
	}
	all, err := s.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 || caller != nil && !caller.Reads(all[0].Pull.RepoID, all[0].Pull.Repo) {
		return nil, ErrNoThread
	}
	return all[0], nil
}

func (s *Service) repoOf(pull *thread.Pull) github.Repo {
	return s.GitHub.Repo(pull.Installation, pull.RepoID, pull.Repo)
}
