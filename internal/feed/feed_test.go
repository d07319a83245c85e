package feed

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// spied counts the reads of a feed's entries, and can make it seem to have lost its start or its end.
type spied struct {
	store.Store
	reads       atomic.Int64
	first, last atomic.Uint64
}

func (s *spied) ReadFeed(ctx context.Context, after uint64, limit int) (store.FeedPage, error) {
	if limit > 0 {
		s.reads.Add(1)
	}
	first := max(s.first.Load(), 1)
	page, err := s.Store.ReadFeed(ctx, max(after, first-1), limit)
	page.First = max(page.First, s.first.Load())
	if last := s.last.Load(); last != 0 {
		page.Last, page.Entries = last, nil
	}
	return page, err
}

// rig serves a feed of the repositories under acme.
type rig struct {
	*Feed
	tb      testing.TB
	store   *spied
	url     string
	stop    func()
	shutOut atomic.Bool
}

func start(tb testing.TB, s store.Store, keepAlive time.Duration) *rig {
	r := &rig{tb: tb, store: &spied{Store: s}}
	r.Feed = New(r.store)
	r.keepAlive = keepAlive
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if err := r.Serve(w, req, r.scope); err != nil {
			http.Error(w, string(thread.CodeOf(err)), http.StatusBadRequest)
		}
	}))
	ctx, cancel := context.WithCancel(context.Background())
	go r.Run(ctx)
	r.url, r.stop = server.URL, func() { cancel(); <-r.stopped }
	tb.Cleanup(func() { r.stop(); server.Close() })
	return r
}

func (r *rig) scope(context.Context) (func(string) bool, error) {
	if r.shutOut.Load() {
		return nil, errors.New("shut out")
	}
	return func(repo string) bool { return strings.HasPrefix(repo, "acme/") }, nil
}

func (r *rig) commit(c *store.Commit) {
	if err := r.store.Commit(r.tb.Context(), c); err != nil {
		r.tb.Fatal(err)
	}
}

func (r *rig) add(count int, notice wire.Notice) {
	value, _ := store.Encode(&notice)
	c := &store.Commit{}
	for range count {
		c.Feed = append(c.Feed, value)
	}
	r.commit(c)
}

var mine, theirs = wire.Notice{Type: "round.started", Repo: "acme/shop"}, wire.Notice{Type: "round.started", Repo: "other/shop"}

type listener struct {
	tb testing.TB
	*http.Response
	lines *bufio.Scanner
}

func (r *rig) listen(after string) *listener {
	req, _ := http.NewRequestWithContext(r.tb.Context(), http.MethodGet, r.url, nil)
	req.Header.Set("Last-Event-ID", after)
	resp, err := (&http.Client{Timeout: 2 * time.Minute}).Do(req)
	if err != nil {
		r.tb.Fatal(err)
	}
	r.tb.Cleanup(func() { resp.Body.Close() })
	return &listener{r.tb, resp, bufio.NewScanner(resp.Body)}
}

// next is the next event as "notice 7", "reset 7" or "alive 7", or else "end".
func (l *listener) next() string {
	kind, id := "", ""
	for l.lines.Scan() {
		switch line := l.lines.Text(); {
		case line == "":
			return kind + " " + id
		case strings.HasPrefix(line, "id: "):
			id = line[len("id: "):]
		case line == ": alive":
			kind = "alive"
		case line == "event: reset":
			kind = "reset"
		case strings.HasPrefix(line, `data: {"type":"round.started"`):
			kind = "notice"
		}
	}
	if err := l.lines.Err(); err != nil {
		return err.Error()
	}
	return "end"
}

func (l *listener) expect(events ...string) {
	l.tb.Helper()
	for _, want := range events {
		if got := l.next(); got != want {
			l.tb.Errorf("got %q, want %q", got, want)
			return
		}
	}
}

func notices(from, to int) (events []string) {
	for id := from; id <= to; id++ {
		events = append(events, "notice "+strconv.Itoa(id))
	}
	return events
}

func TestAStreamIsLiveInOrderAndInScope(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := start(t, s, time.Hour)
		r.add(2, mine)
		l := r.listen("")
		r.add(1, mine)
		r.add(2, theirs)
		r.add(1, mine)
		l.expect("alive 2", "notice 3", "notice 6")
		r.stop()
		l.expect("end")
	})
}

func TestAStreamResumesFromTheStoreAndGoesOnLive(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := start(t, s, time.Hour)
		r.add(1500, mine)
		l := r.listen("100")
		r.add(100, mine)
		l.expect("alive 100")
		l.expect(notices(101, 1600)...)
	})
}

func TestACursorThatCannotBeServedGetsAReset(t *testing.T) {
	t.Parallel()
	for cursor, want := range map[string][]string{
		"3": {"alive 3", "reset 10"}, "11": {"reset 10"}, "4": append([]string{"alive 4"}, notices(5, 10)...), "10": {"alive 10"},
	} {
		r := start(t, storetest.Bolt(t), time.Hour)
		r.add(10, mine)
		r.store.first.Store(5)
		l := r.listen(cursor)
		l.expect(want...)
		r.add(1, mine)
		l.expect("notice 11")
	}
}

func TestAMalformedCursorIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, storetest.Bolt(t), time.Hour)
	for _, cursor := range []string{"x", "-1", "18446744073709551615"} {
		if l := r.listen(cursor); !l.lines.Scan() || l.lines.Text() != string(thread.Invalid) {
			t.Errorf("%q got %s %q", cursor, l.Status, l.lines.Text())
		}
	}
}

func TestLostAndUnreadableEntriesAreResets(t *testing.T) {
	t.Parallel()
	r := start(t, storetest.Bolt(t), time.Hour)
	l := r.listen("")
	r.commit(&store.Commit{Feed: [][]byte{[]byte("\xffof a later release")}})
	r.add(2, mine)
	l.expect("alive 0", "reset 1", "notice 2", "notice 3")
	r.store.last.Store(2)
	r.hear(store.Change{Missed: true})
	l.expect("reset 2")
}

func TestAListenerWhoIsShutOutHearsNothingMore(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := start(t, s, time.Hour)
		l := r.listen("")
		r.add(1, mine)
		l.expect("alive 0", "notice 1")
		r.shutOut.Store(true)
		r.commit(&store.Commit{Adds: []store.Entry{{Index: roster.Changed, Member: "1"}}})
		r.add(1, mine)
		l.expect("end")
	})
}

func TestKeepAlivesMoveTheCursorAndCheckTheScope(t *testing.T) {
	t.Parallel()
	r := start(t, storetest.Bolt(t), 10*time.Millisecond)
	l := r.listen("")
	r.add(3, theirs)
	skipTo := func(want string) {
		for event := l.next(); event != want; event = l.next() {
			if !strings.HasPrefix(event, "alive") {
				t.Fatalf("got %q before %q", event, want)
			}
		}
	}
	skipTo("alive 3")
	r.shutOut.Store(true)
	skipTo("end")
}

func TestListenersShareOneReaderAndNoneIsNeededWithoutThem(t *testing.T) {
	t.Parallel()
	r := start(t, storetest.Bolt(t), time.Hour)
	r.add(1, mine)
	if err := r.advance(t.Context()); err != nil || r.store.reads.Load() != 0 {
		t.Fatalf("%d reads with no listener (%v)", r.store.reads.Load(), err)
	}
	var listeners sync.WaitGroup
	for range 500 {
		l := r.listen("")
		listeners.Go(func() { l.expect(append([]string{"alive 1"}, notices(2, 11)...)...) })
	}
	for range 10 {
		r.add(1, mine)
	}
	listeners.Wait()
	if reads := r.store.reads.Load(); reads > 13 {
		t.Errorf("%d reads for 10 commits", reads)
	}
}

// stalled is a connection that takes nothing until it is freed.
type stalled struct {
	*httptest.ResponseRecorder
	stuck func()
	freed chan struct{}
	until string
	done  func()
}

func (s stalled) Write(p []byte) (int, error) {
	s.stuck()
	<-s.freed
	if strings.HasPrefix(string(p), s.until) {
		s.done()
	}
	return s.ResponseRecorder.Write(p)
}

func TestASlowListenerDelaysNobodyAndMissesNothing(t *testing.T) {
	t.Parallel()
	const total = 2 * kept
	r := start(t, storetest.Bolt(t), time.Hour)
	ctx, cancel := context.WithCancel(t.Context())
	stuck, served := make(chan struct{}), make(chan error)
	slow := stalled{httptest.NewRecorder(), sync.OnceFunc(func() { close(stuck) }), make(chan struct{}), fmt.Sprintf("id: %d\n", total), cancel}
	go func() {
		served <- r.Serve(slow, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), r.scope)
	}()
	<-stuck
	quick := r.listen("")
	r.add(total, mine)
	quick.expect(append([]string{"alive 0"}, notices(1, total)...)...)
	close(slow.freed)
	if err := <-served; err != nil {
		t.Fatal(err)
	}
	(&listener{tb: t, lines: bufio.NewScanner(slow.Body)}).expect(append([]string{"alive 0"}, notices(1, total)...)...)
}

// BenchmarkListeners times a commit of ten notices until the last listener has them.
func BenchmarkListeners(b *testing.B) {
	for _, count := range []int{1, 500} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			r := start(b, storetest.Bolt(b), time.Hour)
			listeners := make([]*listener, count)
			for i := range listeners {
				listeners[i] = r.listen("")
				listeners[i].expect("alive 0")
			}
			for at := 0; b.Loop(); at += 10 {
				r.add(10, mine)
				want := notices(at+1, at+10)
				for _, l := range listeners {
					l.expect(want...)
				}
			}
		})
	}
}
