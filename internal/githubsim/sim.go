// Package githubsim is a local GitHub on real git repositories, for the demo, tests and benchmarks.
//
// It is laid out as Enterprise Server (/api/v3, /api/graphql, pages, and git at /OWNER/REPO.git) and has two faces: the
// App talks HTTP to it, while a scenario plays the people through Sim, Repo and Pull. It refuses what GitHub
// refuses, and can lose, repeat and reorder deliveries and fail calls on request.
//
// Every method is safe for concurrent use and every action is atomic. State lives in memory and git objects in a
// temporary folder; Close discards both. It listens on loopback and delivers to loopback only.
package githubsim

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/mux"
)

// Two people have a role in every repository. Any other login is a stranger until Repo.SetRole.
const (
	Developer  = "dev"        // has write access, and acts unless As names someone else
	Maintainer = "maintainer" // is an admin
)

// Options configure Start. The zero value works.
type Options struct {
	App        App                             // zero fields get defaults
	Now        func() time.Time                // GitHub's clock; time.Now by default
	Middleware func(http.Handler) http.Handler // wraps everything that is served
}

// Sim is a running GitHub with one App registered.
type Sim struct {
	url     string
	dir     string
	gitTime atomic.Int64 // nanoseconds
	now     func() time.Time
	router  *mux.Router
	server  *http.Server
	life    context.Context // ends at Close
	stop    context.CancelFunc
	tasks   sync.WaitGroup

	mu            sync.Mutex
	app           App
	lastID        int64
	frozen        time.Time
	users         map[string]User
	installations []*installation
	tokens        map[string]*token
	repos         map[int64]*repo
	names         map[string]*repo // by lower-case full name, former names included
	outbox        outbox
	faults        []*activeFault
	calls         []Call
	counts        Counts
	grants        map[string]grant
	mentions      []string
	observers     []func(CheckRun)
}

// Start serves a new GitHub on a free loopback port.
func Start(opts Options) (*Sim, error) {
	app, err := opts.App.withDefaults()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listening for the simulated GitHub: %w", err)
	}
	dir, err := os.MkdirTemp("", "githubsim-")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making a folder for repositories: %w", err), listener.Close())
	}
	s := &Sim{
		url: "http://" + listener.Addr().String(), dir: dir, now: opts.Now, app: app, lastID: 1_000_000,
		users: map[string]User{}, tokens: map[string]*token{}, repos: map[int64]*repo{}, names: map[string]*repo{},
		grants: map[string]grant{}, outbox: outbox{wake: make(chan struct{}, 1)},
	}
	if s.now == nil {
		s.now = time.Now
	}
	s.life, s.stop = context.WithCancel(context.Background())
	s.router = s.routes()
	s.server = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return s.life }}
	if opts.Middleware != nil {
		s.server.Handler = opts.Middleware(s)
	}
	s.tasks.Go(func() { _ = s.server.Serve(listener) }) // returns when Close closes the listener
	s.tasks.Go(s.sendDeliveries)
	return s, nil
}

// URL is the address to configure as GitHub's, such as http://127.0.0.1:4567.
func (s *Sim) URL() string { return s.url }

// Close stops serving and delivering, and removes the repositories.
func (s *Sim) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	err := s.server.Close()
	s.tasks.Wait()
	return errors.Join(err, os.RemoveAll(s.dir))
}

// Freeze stamps everything that happens from now on with the given second; the zero time undoes that. Credentials and
// rate limits keep following the clock.
func (s *Sim) Freeze(at time.Time) {
	defer s.lock()()
	s.frozen = at
}

func (s *Sim) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// stamp is the present as GitHub records it: in whole seconds.
func (s *Sim) stamp() time.Time {
	at := s.frozen
	if at.IsZero() {
		at = s.now()
	}
	return at.UTC().Truncate(time.Second)
}

func (s *Sim) nextID() int64 {
	s.lastID++
	return s.lastID
}
