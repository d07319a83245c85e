package redis_test

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/redis"
	"github.com/conclave/conclave/internal/store/storetest"
)

// openImpatient opens a store with the time-out that a server has.
func openImpatient(t *testing.T, url string) (s *redis.Store) {
	storetest.Eventually(t, "the store opens", func() bool {
		var err error
		if s, err = redis.Open(t.Context(), redis.Options{URL: url, Logger: slog.New(slog.DiscardHandler)}); err != nil {
			t.Log(err)
		}
		return err == nil
	})
	t.Cleanup(func() { ok(t, s.Close()) })
	return s
}

// announce is a commit that watchers hear of.
func announce(name string) *store.Commit {
	return &store.Commit{Puts: []store.Put{{Key: name, Value: []byte(name)}}, Adds: []store.Entry{{Index: "live/i", Member: name}}}
}

func missed(change store.Change) bool { return change.Missed }

// recovers waits until s commits, and its watchers hear of that, again.
func recovers(t *testing.T, s store.Store) {
	t.Helper()
	var heard atomic.Bool
	defer s.Watch(func(change store.Change) { heard.CompareAndSwap(false, len(change.Added) > 0) })()
	storetest.Eventually(t, "the store works", func() bool {
		return s.Commit(t.Context(), announce("probe")) == nil && s.Sync(t.Context()) == nil && heard.Load()
	})
}

func wantUnavailable(t *testing.T, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("call %d: got %v, want ErrUnavailable", i, err)
		}
	}
}

func TestReplicasHearEachOtherButNotAnotherDatabase(t *testing.T) {
	t.Parallel()
	url := storetest.StartRedis(t).URL
	heard := storetest.Listen(t, storetest.OpenRedis(t, url))
	ok(t, storetest.OpenRedis(t, url+"/1").Commit(t.Context(), announce("elsewhere")))
	ok(t, storetest.OpenRedis(t, url).Commit(t.Context(), announce("a")))
	if diff := cmp.Diff([]store.Change{{Added: announce("a").Adds}}, heard()); diff != "" {
		t.Error(diff)
	}
}

func TestBrokenChainOfNoticesIsMissed(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]any{
		"a notice was lost":        {"set", "{conclave}:head", "unheard!"},
		"the data was rolled back": {"del", "{conclave}:head"},
		"a notice makes no sense":  {"publish", "{conclave}:changes:0", "hello"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := storetest.StartRedis(t)
			s := storetest.OpenRedis(t, server.URL)
			ok(t, s.Commit(t.Context(), announce("a")))
			heard := storetest.Listen(t, s)
			server.Do(command...)
			if changes := heard(); !slices.ContainsFunc(changes, missed) {
				t.Errorf("heard %v, want Missed", changes)
			}
			recovers(t, s)
		})
	}
}

func TestAResentCommitGetsItsFirstAnswerAndWritesNothing(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]error{"applied": nil, "refused": store.ErrConflict} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, server := t.Context(), storetest.StartRedis(t)
			direct := storetest.OpenRedis(t, server.URL)
			if first != nil {
				ok(t, direct.Commit(ctx, announce("a")))
			}
			heard := storetest.Listen(t, direct)
			var lost atomic.Bool
			cutOff := storetest.OpenRedis(t, relay(t, server, func(client net.Conn, reply string) bool {
				if !strings.HasPrefix(reply, "$4\r\n\x00") || lost.Swap(true) {
					return true
				}
				// Run again after this, the commit would go through.
				if err := errors.Join(direct.Commit(ctx, &store.Commit{Deletes: []string{"a"}}), client.Close()); err != nil {
					t.Error(err)
				}
				return false
			}))
			c := announce("a")
			c.Expect("a", 0)
			if err := cutOff.Commit(ctx, c); !errors.Is(err, first) || !lost.Load() {
				t.Errorf("got %v, want %v; the answer was lost: %t", err, first, lost.Load())
			}
			if record, err := direct.Refresh(ctx, "a", 0); err != nil || record.Version != 0 {
				t.Errorf("it ran again: %v, %v", record, err)
			}
			var want []store.Change
			if first == nil {
				want = []store.Change{{Added: c.Adds}}
			}
			if diff := cmp.Diff(want, heard()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestResultsOfCommitsExpire(t *testing.T) {
	t.Parallel()
	server := storetest.StartRedis(t)
	ok(t, storetest.OpenRedis(t, server.URL).Commit(t.Context(), &store.Commit{}))
	if keyspace := server.Do("info", "keyspace"); !strings.Contains(keyspace, "keys=1,expires=1,") {
		t.Errorf("want one key, which expires: %s", keyspace)
	}
}

func TestCommitIsNotStarvedByReads(t *testing.T) {
	t.Parallel()
	s := storetest.Redis(t)
	var done atomic.Bool
	var readers sync.WaitGroup
	for range 50 {
		readers.Go(func() {
			for !done.Load() {
				if _, err := s.Get(t.Context(), "a"); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	defer readers.Wait()
	defer done.Store(true)
	for range 20 {
		ok(t, s.Commit(t.Context(), announce("a")))
	}
}

func TestExportThatRedisForgotFails(t *testing.T) {
	t.Parallel()
	server := storetest.StartRedis(t)
	s := storetest.OpenRedis(t, server.URL)
	ok(t, s.Commit(t.Context(), announce("a")))
	wantUnavailable(t, s.Export(t.Context(), func(string, []byte) error {
		server.Do("flushall")
		return nil
	}, func(store.Entry) error { return nil }))
}

// relay stands between a store and its Redis. It passes on each reply for which pass returns true.
func relay(t *testing.T, server *storetest.RedisServer, pass func(client net.Conn, reply string) bool) (url string) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	ok(t, err)
	var group sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); group.Wait() })
	group.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			upstream, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", server.Addr)
			if err != nil {
				_ = client.Close()
				continue
			}
			group.Go(func() { _, _ = io.Copy(upstream, client); _ = upstream.Close() })
			group.Go(func() {
				defer client.Close()
				reply := make([]byte, 1<<16)
				for n, err := upstream.Read(reply); err == nil; n, err = upstream.Read(reply) {
					if pass(client, string(reply[:n])) {
						_, _ = client.Write(reply[:n])
					}
				}
			})
		}
	})
	return "redis://" + listener.Addr().String()
}

func TestSilentRedisIsUnavailable(t *testing.T) {
	t.Parallel()
	var silent atomic.Bool
	s := openImpatient(t, relay(t, storetest.StartRedis(t), func(net.Conn, string) bool { return !silent.Load() }))
	silent.Store(true)
	var callers sync.WaitGroup
	for range 1000 {
		callers.Go(func() { wantUnavailable(t, s.Commit(t.Context(), announce("a"))) })
	}
	wantUnavailable(t, s.Sync(t.Context()))
	callers.Wait()
	silent.Store(false)
	recovers(t, s)
}

func TestSilentSubscriptionIsReplaced(t *testing.T) {
	t.Parallel()
	var armed atomic.Bool
	var dead sync.Map
	s := openImpatient(t, relay(t, storetest.StartRedis(t), func(client net.Conn, reply string) bool {
		if strings.Contains(reply, "message") && armed.CompareAndSwap(true, false) {
			dead.Store(client, true)
		}
		_, silent := dead.Load(client)
		return !silent
	}))
	heard := storetest.Listen(t, s)
	armed.Store(true)
	ok(t, s.Commit(t.Context(), announce("a")))
	if changes := heard(); !slices.ContainsFunc(changes, missed) {
		t.Errorf("heard %v, want Missed", changes)
	}
	recovers(t, s)
}
