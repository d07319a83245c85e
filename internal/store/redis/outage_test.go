package redis_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
)

func TestAnOutageIsUnavailableAndPassesByItself(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string]func(*storetest.RedisServer) (mend func()){
		"killed": func(r *storetest.RedisServer) func() { r.Stop(); return r.Start },
		"out of memory": func(r *storetest.RedisServer) func() {
			r.Do("config", "set", "maxmemory", "1")
			return func() { r.Do("config", "set", "maxmemory", "0") }
		},
		"short of replicas": func(r *storetest.RedisServer) func() {
			r.Do("config", "set", "min-replicas-to-write", "1")
			return func() { r.Do("config", "set", "min-replicas-to-write", "0") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := storetest.StartRedis(t, "--appendfsync", "always")
			a, b := twoReplicas(t, server.URL)
			exercise(t, a, b, "before")
			mend := outage(server)
			refused := &store.Commit{Deletes: []string{"before"}, Puts: []store.Put{{Key: "during", Value: []byte("value")}}}
			for _, err := range []error{a.Ping(t.Context()), a.Commit(t.Context(), refused)} {
				if !errors.Is(err, store.ErrUnavailable) {
					t.Errorf("during the outage: %v", err)
				}
			}
			mend()
			exercise(t, a, b, "after")
			holds(t, a, "before")
		})
	}
}

func TestAWatcherThatWasCutOffIsToldSo(t *testing.T) {
	t.Parallel()
	server := storetest.StartRedis(t)
	s := storetest.OpenRedis(t, server.URL)
	heard := storetest.Listen(t, s)
	server.Do("client", "kill", "type", "pubsub")
	if !slices.ContainsFunc(heard(), func(c store.Change) bool { return c.Missed }) {
		t.Error("it was not told")
	}
}

func TestACommitWhoseAnswerIsLostIsAppliedOnce(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), storetest.StartRedis(t)
	link := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "redis", "127.0.0.1:0", server.Addr)
	ok(t, link.Start())
	t.Cleanup(link.Stop)
	direct, cutOff := storetest.OpenRedis(t, server.URL), storetest.OpenRedis(t, "redis://"+link.Listen)
	ok(t, direct.Commit(ctx, &store.Commit{})) // so that Redis has the script

	// The store's own heartbeat can get in first and hold the commit up, and then it takes another go.
	for sent, ranUnanswered := uint64(1), false; !ranUnanswered; sent++ {
		_, err := link.Toxics.AddToxicJson(strings.NewReader(`{"name":"deaf","type":"timeout","stream":"downstream"}`))
		ok(t, err)
		key, answer := strconv.FormatUint(sent, 10), make(chan error, 1)
		c := &store.Commit{Checks: []store.Check{{Key: key}}, Puts: []store.Put{{Key: key, Value: []byte("v")}}, Feed: [][]byte{[]byte(key)}}
		go func() { answer <- cutOff.Commit(ctx, c) }()
		fed := func() uint64 {
			page, err := direct.ReadFeed(ctx, 0, 0)
			ok(t, err)
			return page.Last
		}
		patience := time.Now().Add(time.Second)
		storetest.Eventually(t, "it has run", func() bool { ranUnanswered = fed() == sent; return ranUnanswered || time.Now().After(patience) })
		ok(t, link.Toxics.RemoveToxic(ctx, "deaf")) // which closes the connections, so that the client sends it again
		if err := <-answer; err != nil || fed() != sent {
			t.Fatalf("commit %d: %v, and the feed has %d entries", sent, err, fed())
		}
	}
}
