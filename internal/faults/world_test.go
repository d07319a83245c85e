//go:build linux

package faults

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

var (
	seed       = flag.Uint64("seed", 1, "chooses the pull requests and the faults; their timing is still the machine's")
	operations = flag.Int64("operations", 500, "how many calls and deliveries the scenarios answer together, at least")
	rounds     = flag.Int("rounds", 1, "how often each scenario goes through all of its faults, at least")
)

var answeredInAll atomic.Int64

const (
	lease   = 3 * time.Second
	authors = 64
	// unswept is a repository whose pull requests cannot be listed, so no sweep hides the loss of a delivery.
	unswept = "acme/unswept"
)

var families = []string{"lenient", "second", "third"}

// world is one scenario: GitHub, replicas behind a balancer, the people and harnesses that use them, and all that
// those have been told.
type world struct {
	t        *testing.T
	sim      *githubsim.Sim
	repos    []*githubsim.Repo // the first is unswept
	replicas []*replica
	url      string
	admin    *client.Client
	began    time.Time
	answered atomic.Int64
	commits  atomic.Int64

	mu        sync.Mutex
	pulls     []*githubsim.Pull
	history   []step
	approvers map[string]map[string]bool // by head: the families that have sent an approval
	struck    map[string]int             // by fault
	failovers []failover
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, began: time.Now(), approvers: map[string]map[string]bool{}, struck: map[string]int{}}
	w.sim = simtest.StartWith(t, githubsim.Options{Middleware: hidingUnswept})
	for _, name := range []string{unswept, "acme/shop", "acme/depot", "zenith/site"} {
		w.repos = append(w.repos, simtest.Repo(t, w.sim, name))
	}
	w.sim.OnCheckRun(w.watchForWrongGreen)
	return w
}

func hidingUnswept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, unswept+"/pulls") && r.URL.Query().Get("state") == "all" {
			http.Error(w, `{"message":"Not now"}`, http.StatusUnprocessableEntity)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (w *world) addReplica(redisURL string) *replica {
	r := newReplica(w.t, w.sim, settings{"CONCLAVE_REDIS_URL": redisURL, "CONCLAVE_LOCK_TTL": lease.String(), "CONCLAVE_SWEEP_INTERVAL": sweepEvery()})
	w.replicas = append(w.replicas, r.start())
	return r
}

func long() bool { return *rounds > 1 }

// sweepEvery is short in a short run, whose end waits for a sweep.
func sweepEvery() string {
	if long() {
		return "15s"
	}
	return "3s"
}

// balance sends each request to any replica that is up, and counts those that get an answer of substance.
func (w *world) balance() {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	proxy := &httputil.ReverseProxy{
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(p *httputil.ProxyRequest) {
			for _, i := range rand.Perm(len(w.replicas)) {
				if url := w.replicas[i].url.Load(); url != nil {
					p.Out.URL.Scheme, p.Out.URL.Host, _ = strings.Cut(*url, "://")
				}
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if r.StatusCode < http.StatusInternalServerError && r.StatusCode != http.StatusNoContent {
				w.answered.Add(1)
				answeredInAll.Add(1)
			}
			return nil
		},
	}
	server := httptest.NewServer(proxy)
	w.t.Cleanup(server.Close)
	w.t.Cleanup(transport.CloseIdleConnections)
	w.url, w.admin = server.URL, testbed.Client(w.t, server.URL, testbed.AdminToken)
	w.sim.SetWebhookURL(w.url + "/webhook")
}

func (w *world) join(family, slug string) *client.Client {
	invite, err := w.admin.Invite(w.t.Context(), thread.Grant{Family: family, Repos: []string{"*/*"}})
	simtest.OK(w.t, err)
	credential, err := w.admin.Join(w.t.Context(), wire.JoinRequest{Code: invite.Code, Slug: slug})
	simtest.OK(w.t, err)
	return testbed.Client(w.t, w.url, credential.Token)
}

// run keeps the load up through the faults, lets things settle, and then holds the world to the promises.
func (w *world) run(faults []fault) {
	w.balance()
	var reviewing, writing sync.WaitGroup
	defer reviewing.Wait()
	defer writing.Wait()
	ctx, stopReviewing := context.WithCancel(w.t.Context())
	defer stopReviewing()
	load, stopWriting := context.WithCancel(ctx)
	defer stopWriting()

	stream := uint64(0)
	random := func() *rand.Rand { stream++; return rand.New(rand.NewPCG(*seed, stream)) }
	for i := range 4 * len(families) {
		family := families[i%len(families)]
		h := &harness{world: w, family: family, api: w.join(family, fmt.Sprint(family, "-", i)), random: random()}
		reviewing.Go(func() { h.work(ctx) })
	}
	for range authors {
		random := random()
		writing.Go(func() { w.write(load, random) })
	}
	weather := random()
	writing.Go(func() {
		w.strike(weather, w.githubFaults(), func(round int) bool { return round == 0 || load.Err() == nil })
	})
	w.strike(random(), faults, w.goesOn)
	stopWriting()
	writing.Wait()
	calm, answered := time.Now(), w.answered.Load()

	w.awaitRightChecks()
	settled := time.Since(calm)
	stopReviewing()
	reviewing.Wait()
	w.checkAcknowledged()
	w.checkOneTurnAtATime()
	w.checkNothingPostedTwice()
	w.checkRecord()
	w.report(answered, calm.Sub(w.began), settled)
}

// goesOn reports whether another round is due. On a slow machine it stops short, while there is time for the checks.
func (w *world) goesOn(round int) bool {
	if long() {
		w.t.Logf("after %d rounds: %d operations", round, w.answered.Load())
	}
	if end, bounded := w.t.Deadline(); bounded && round > 0 && time.Until(end) < settling+time.Minute {
		w.t.Log("stopped short of what was asked for, since the test's time is running out")
		return false
	}
	return !w.t.Failed() && (round < *rounds || answeredInAll.Load() < *operations)
}

func (w *world) report(answered int64, load, settled time.Duration) {
	struck := 0
	for _, n := range w.struck {
		struck += n
	}
	w.t.Logf("seed %d: %d operations on %d pull requests in %s; every check right %s after the last of %d faults: %v",
		*seed, answered, len(w.pulls), load.Round(time.Second), settled.Round(time.Second), struck, w.struck)
	for _, f := range w.failovers {
		w.t.Logf("a failover with the replica cut off for %s before it took %s, and cost: %v", f.lag, f.to.Sub(f.from).Round(time.Millisecond), f.cost)
	}
}

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

// between is a random time from least to most milliseconds.
func between(random *rand.Rand, least, most int) time.Duration {
	return time.Duration(least+random.IntN(most-least+1)) * time.Millisecond
}
