package feed

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/conclave/conclave/thread"
)

// writeTimeout is how long a listener may leave its connection full before it is dropped, to resume later.
const writeTimeout = 10 * time.Second

// Scope says which repositories a listener may hear of now. It is asked again when the roster changes and at every
// keep-alive; an error ends the stream.
type Scope func(context.Context) (covers func(repo string) bool, err error)

// Serve streams the notices in scope, from the request's Last-Event-ID or else from now, until the listener hangs up,
// the scope fails or Run returns. It returns an error only if it has written nothing.
func (f *Feed) Serve(w http.ResponseWriter, r *http.Request, scope Scope) error {
	ctx := r.Context()
	before, _ := f.current()
	covers, err := scope(ctx)
	if err != nil {
		return err
	}
	bounds, err := f.store.ReadFeed(ctx, 0, 0)
	if err != nil {
		return fmt.Errorf("read the feed: %w", err)
	}
	s := &stream{
		feed: f, w: w, control: http.NewResponseController(w), scope: scope, covers: covers,
		at: bounds.Last, rewinds: before.rewinds, rosters: before.rosters,
	}
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		if s.at, err = strconv.ParseUint(id, 10, 63); err != nil {
			return thread.Invalidf("Last-Event-ID", "must be the id of an event of this feed")
		}
	}
	defer f.join(bounds.Last)()

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back
	if s.at > bounds.Last {
		s.reset(bounds.Last)
	} else {
		s.send(placeEvent(s.at))
	}
	s.run(ctx)
	return nil
}

// stream is one listener's place in the feed.
type stream struct {
	feed    *Feed
	w       http.ResponseWriter
	control *http.ResponseController
	scope   Scope
	covers  func(string) bool

	at               uint64 // the last position sent or passed over
	rewinds, rosters int    // as last seen in a window
	unflushed        bool
}

func (s *stream) run(ctx context.Context) {
	alive := time.NewTicker(s.feed.keepAlive)
	defer alive.Stop()
	for {
		next, err := s.step(ctx)
		if err != nil || s.flush() != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-s.feed.stopped:
			return
		case <-next:
		case <-alive.C:
			if s.covers, err = s.scope(ctx); err != nil {
				return
			}
			s.send(placeEvent(s.at))
		}
	}
}

// step sends a page at most, and returns a channel that is closed once there may be more.
func (s *stream) step(ctx context.Context) (next <-chan struct{}, err error) {
	now, _ := s.feed.current()
	var entries []entry
	switch {
	case now.rewinds != s.rewinds:
		s.rewinds = now.rewinds
		s.reset(now.last())
	case s.at < now.after:
		if entries, err = s.catchUp(ctx); err != nil {
			return nil, err
		}
		now, _ = s.feed.current()
	case s.at < now.last():
		entries = now.entries[s.at-now.after:]
	}
	if now.rosters != s.rosters {
		s.rosters = now.rosters
		if s.covers, err = s.scope(ctx); err != nil {
			return nil, err
		}
	}
	for _, e := range entries[:min(len(entries), pageSize)] {
		if s.at++; e.repo == "" || s.covers(e.repo) {
			s.send(e.event)
		}
	}
	if s.at < now.last() {
		return closed, nil
	}
	return now.stale, nil
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// catchUp reads the entries that are no longer, or never were, in memory.
func (s *stream) catchUp(ctx context.Context) ([]entry, error) {
	page, entries, err := s.feed.read(ctx, s.at)
	switch {
	case err != nil:
		return nil, err
	case len(entries) == 0:
		return nil, fmt.Errorf("the feed has lost the entries after %d", s.at) // the listener resumes, and gets its reset
	case page.First > s.at+1:
		s.reset(page.Last)
		return nil, nil
	}
	return entries, nil
}

func (s *stream) reset(to uint64) {
	s.at = to
	s.send(resetEvent(to))
}

// send leaves a failure for flush to report.
func (s *stream) send(event []byte) {
	if !s.unflushed {
		s.unflushed = true
		_ = s.control.SetWriteDeadline(time.Now().Add(writeTimeout))
	}
	_, _ = s.w.Write(event)
}

func (s *stream) flush() error {
	if !s.unflushed {
		return nil
	}
	s.unflushed = false
	defer s.control.SetWriteDeadline(time.Time{}) //nolint:errcheck // a broken connection fails the next write
	return s.control.Flush()
}
