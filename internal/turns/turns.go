// Package turns hands out turns of every kind and keeps their leases: the long poll, claims, heartbeats, releases
// and resent submissions. What a turn is for is a [Desk]'s business.
//
// A turn's id names its subject and its holder, and is the token of its lock. It is no secret: a caller is known by
// its credential alone.
package turns

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Desk is the keeper of one sort of subject, such as threads. Each method refuses a subject outside the caller's
// scope as not found, and all but Claim refuse a turn that is not the live one with [ErrLost].
type Desk interface {
	// Owns reports whether a subject's id is of this desk's sort.
	Owns(subject string) bool
	// Claim gives the caller the subject's next turn, which start makes. If the commit fails, it returns that turn too.
	Claim(ctx context.Context, caller *roster.Caller, subject string, start Start) (*wire.Turn, error)
	// Held reads a live turn.
	Held(ctx context.Context, caller *roster.Caller, id ID) (*Held, error)
	// Release ends a turn without a result. An excused one is no failure.
	Release(ctx context.Context, caller *roster.Caller, id ID, reason string, excused bool) error
	// Submit ends a turn with a result, and returns the answer that it has passed to [Receipt] in the same commit.
	Submit(ctx context.Context, caller *roster.Caller, id ID, body []byte) (json.RawMessage, error)
	// Key is the key of the subject's record.
	Key(subject string) string
}

// Start makes a turn that begins now, with its id, holder, times and budget filled in.
type Start func(now time.Time) thread.Turn

// Held is a live turn and where its code is.
type Held struct {
	thread.Turn
	Installation int64
	RepoID       int64
	Repo         string
	Superseded   bool
}

// ID is a turn's id, taken apart.
type ID struct {
	Text    string
	Subject string
}

// ErrLost refuses the holder of a turn that has ended.
var ErrLost = thread.Refuse(thread.TurnLost, "the turn has expired or ended; ask for a new one, and send heartbeats to keep it")

// errNoTurn refuses an id that is not of one of the caller's turns.
var errNoTurn = thread.Refuse(thread.NotFound, "you have no turn with that id; take the id from the answer to your claim")

// Is reports whether the id is that of the live turn.
func (id ID) Is(ts *thread.Turns) bool { return ts.Live != nil && ts.Live.ID == id.Text }

// Limits are the server's bounds on a turn.
type Limits struct {
	Lease    time.Duration
	Budget   time.Duration
	MaxSteps int
}

// Service is safe for concurrent use.
type Service struct {
	store   store.Store
	roster  *roster.Service
	limits  Limits
	log     *slog.Logger
	desks   []Desk
	board   *board
	stopped chan struct{}
	unclear chan unclear
	ended   *prometheus.CounterVec
	waited  prometheus.Histogram
}

// New makes a Service. It hands out nothing until it has its desks and follows the offers.
func New(s store.Store, r *roster.Service, limits Limits, log *slog.Logger, metrics prometheus.Registerer) *Service {
	return &Service{
		store: s, roster: r, limits: limits, log: log, board: newBoard(), stopped: make(chan struct{}), unclear: make(chan unclear, maxUnclear),
		ended: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "conclave_turns_total", Help: "Turns that have ended.",
		}, []string{"kind", "outcome"}),
		waited: promauto.With(metrics).NewHistogram(prometheus.HistogramOpts{
			Name: "conclave_turn_wait_seconds", Help: "How long a turn was on offer before a long poll took it.",
			Buckets: prometheus.ExponentialBuckets(0.25, 4, 10),
		}),
	}
}

// AddDesk is called before Follow.
func (s *Service) AddDesk(d Desk) { s.desks = append(s.desks, d) }

func (s *Service) deskOf(subject string) Desk {
	for _, d := range s.desks {
		if d.Owns(subject) {
			return d
		}
	}
	return nil
}

func newID(subject, slug string) string {
	return subject + "." + slug + "." + strings.ToLower(rand.Text()[:16])
}

// parse takes apart the id of one of the caller's turns.
func (s *Service) parse(caller *roster.Caller, text string) (ID, Desk, error) {
	parts := strings.Split(text, ".")
	if len(parts) != 3 || len(text) > thread.MaxTitle || !caller.Joined || parts[1] != caller.Slug {
		return ID{}, nil, errNoTurn
	}
	desk := s.deskOf(parts[0])
	if desk == nil {
		return ID{}, nil, errNoTurn
	}
	return ID{Text: text, Subject: parts[0]}, desk, nil
}
