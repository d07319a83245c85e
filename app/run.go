package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/mux"
	"golang.org/x/sync/errgroup"

	"github.com/conclave/conclave/internal/api"
	"github.com/conclave/conclave/internal/jobs"
)

const (
	shutdownGrace = 10 * time.Second
	probeTimeout  = 3 * time.Second
)

type listener struct {
	net.Listener
	server *http.Server
}

func (s *Server) listen(ctx context.Context, setting, address string, handler http.Handler) (net.Addr, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	// Long polls and the feed outlast any general time limit, so each handler bounds its own body.
	s.listeners = append(s.listeners, listener{l, &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}})
	return l.Addr(), nil
}

func (s *Server) mountHealth(router *mux.Router) {
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	router.HandleFunc("/healthz", ok).Methods("GET", "HEAD")
	router.HandleFunc("/readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		defer cancel()
		if err := s.Store.Ping(ctx); err != nil {
			api.WriteProblem(w, err)
			return
		}
		ok(w, r)
	}).Methods("GET", "HEAD")
}

// Run serves until ctx ends. Long polls are then answered at once, requests and jobs under way get a few seconds to
// finish, and the store is closed. Live turns stay live: their locks are in the store.
func (s *Server) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	follow, err := s.turns.Follow(ctx)
	if err != nil {
		return errors.Join(err, s.close())
	}
	var background sync.WaitGroup
	background.Go(follow)
	background.Go(func() { s.feed.Run(ctx) })
	background.Go(func() { s.publisher.Follow(ctx) })
	background.Go(func() { jobs.Run(ctx, s.Store, s.log, s.queues...) })
	for _, l := range s.listeners {
		group.Go(func() error {
			if err := l.server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
				return fmt.Errorf("serve on %s: %w", l.Addr(), err)
			}
			return nil
		})
		group.Go(func() error {
			<-ctx.Done()
			grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
			defer cancel()
			if l.server.Shutdown(grace) != nil {
				return l.server.Close()
			}
			return nil
		})
	}
	s.log.InfoContext(ctx, "serving", "url", s.URL, "public_url", s.PublicURL, "github", s.github.WebURL())
	err = group.Wait()
	background.Wait()
	s.log.InfoContext(ctx, "stopped")
	return errors.Join(err, s.close())
}

func (s *Server) close() error {
	for _, l := range s.listeners {
		_ = l.Close() // Shutdown has closed it, unless the server never ran
	}
	if s.github != nil {
		s.github.Close()
	}
	return s.Store.Close()
}
