package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/conclave/conclave/internal/jobs"
)

const shutdownGrace = 10 * time.Second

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
