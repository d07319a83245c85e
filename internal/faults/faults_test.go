//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/store/storetest"
)

// The scenarios mostly wait, so they all run at once, however few the processors.
func TestPromisesHoldThroughFaults(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(func() { t.Run("redis", redisRestartsAndIsCutOff) })
	all.Go(func() { t.Run("sentinel", redisFailsOver) })
	all.Go(func() { t.Run("embedded", embeddedStoreIsKilledAndOutOfDisk) })
}

func redisRestartsAndIsCutOff(t *testing.T) {
	w, redis := newWorld(t), storetest.StartRedis(t, "--appendfsync", "always")
	var links []*toxiproxy.Proxy
	for range 3 {
		link := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "redis", "127.0.0.1:0", redis.Addr)
		simtest.OK(t, link.Start())
		t.Cleanup(link.Stop)
		links = append(links, link)
		w.addReplica("redis://" + link.Listen)
	}
	poison := func(toxic, stream string, least, most int) func(*rand.Rand) {
		return func(random *rand.Rand) {
			some := links[random.IntN(len(links)):]
			for _, link := range some {
				_, err := link.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"name":"fault","type":%q,"stream":%q}`, toxic, stream)))
				simtest.OK(t, err)
			}
			time.Sleep(between(random, least, most))
			for _, link := range some {
				simtest.OK(t, link.Toxics.RemoveToxic(t.Context(), "fault"))
			}
		}
	}
	w.run(append(w.kills(),
		fault{"Redis killed", func(random *rand.Rand) {
			redis.Stop()
			time.Sleep(between(random, 0, 500))
			redis.Start()
		}},
		fault{"Redis hears nothing", poison("timeout", "upstream", 200, 2500)},
		fault{"Redis's answers lost", poison("timeout", "downstream", 200, 2500)},
		fault{"Redis's connections reset", poison("reset_peer", "downstream", 20, 300)},
	))
}

func redisFailsOver(t *testing.T) {
	w, redis := newWorld(t), storetest.StartMonitored(t)
	for range 3 {
		w.addReplica(redis.URL)
	}
	w.run(append(w.kills(), fault{"failover", func(*rand.Rand) {
		f := failover{from: time.Now(), cost: map[string]int{}}
		if len(w.failovers)%2 == 0 { // on loopback a replica is otherwise hardly ever behind
			f.lag = 500 * time.Millisecond
			redis.CutOffReplica()
			time.Sleep(f.lag)
		}
		redis.FailOver()
		f.to = time.Now()
		w.failovers = append(w.failovers, f)
	}}))
}

func embeddedStoreIsKilledAndOutOfDisk(t *testing.T) {
	w := newWorld(t)
	server := w.addReplica("")
	full := func(random *rand.Rand) (undo func()) {
		undo = server.limitFiles(8<<10 + random.Uint64N(256<<10)) // some of a commit's pages may still be written
		time.Sleep(between(random, 200, 1000))
		return undo
	}
	w.run(append(w.kills(),
		fault{"disk full", func(random *rand.Rand) { full(random)() }},
		fault{"killed on a full disk", func(random *rand.Rand) {
			full(random)
			server.kill()
			server.start()
		}},
	))
}

// fault breaks something, and returns once it has mended it.
type fault struct {
	name   string
	strike func(*rand.Rand)
}

// strike goes through the faults in a new order each round, with a breath before each.
func (w *world) strike(random *rand.Rand, faults []fault, again func(round int) bool) {
	for round := 0; again(round); round++ {
		for _, i := range random.Perm(len(faults)) {
			w.breathe(random)
			faults[i].strike(random)
			w.locked(func() { w.struck[faults[i].name]++ })
		}
	}
}

// breathe lets work get going again. In a long run that takes some operations too, or on a slow machine the faults
// would strike a server that has done nothing since the last.
func (w *world) breathe(random *rand.Rand) {
	enough, atMost := w.answered.Load()+300, time.Now().Add(5*time.Second)
	time.Sleep(between(random, 300, 1200))
	for long() && w.answered.Load() < enough && time.Now().Before(atMost) {
		time.Sleep(50 * time.Millisecond)
	}
}

func (w *world) kills() []fault {
	kill := func(random *rand.Rand, victims ...*replica) {
		for _, r := range victims {
			r.kill()
		}
		time.Sleep(between(random, 0, 500))
		for _, r := range victims {
			r.start()
		}
	}
	return []fault{
		{"a replica killed", func(random *rand.Rand) { kill(random, w.replicas[random.IntN(len(w.replicas))]) }},
		{"every replica killed", func(random *rand.Rand) { kill(random, w.replicas...) }},
	}
}

func (w *world) githubFaults() []fault {
	failing := func(f githubsim.Fault) func(*rand.Rand) {
		f.Times = githubsim.Always
		return func(random *rand.Rand) {
			defer w.sim.Fail(f)()
			time.Sleep(between(random, 100, 500))
		}
	}
	delivering := func(mode githubsim.Mode) func(*rand.Rand) {
		return func(random *rand.Rand) {
			w.sim.SetMode(mode)
			time.Sleep(between(random, 100, 500))
			w.sim.SetMode(githubsim.Send)
			held := w.sim.Held()
			slices.Reverse(held)
			w.sim.Release(held...)
		}
	}
	return []fault{
		{"GitHub fails", failing(githubsim.Fault{})},
		{"GitHub fails after storing", failing(githubsim.Fault{After: true})},
		{"GitHub hangs up after storing", failing(githubsim.Fault{After: true, Status: githubsim.Disconnect})},
		{"GitHub throttles", func(random *rand.Rand) {
			limit := githubsim.Throttle{For: time.Second, Secondary: random.IntN(2) == 0, Status: http.StatusTooManyRequests}
			if err := w.sim.Throttle(w.repos[random.IntN(len(w.repos))].InstallationID(), limit); err != nil {
				w.t.Error(err)
			}
		}},
		{"deliveries dropped", delivering(githubsim.Drop)},
		{"deliveries reordered", delivering(githubsim.Hold)},
		{"deliveries repeated", delivering(githubsim.Repeat)},
	}
}
