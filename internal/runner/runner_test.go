package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/gittest"
	"github.com/conclave/conclave/internal/runner"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

type fake func(context.Context, agent.Task) (agent.Result, error)

func (f fake) Run(ctx context.Context, task agent.Task) (agent.Result, error) { return f(ctx, task) }

func (fake) ReportsCost() bool { return true }

func says(s thread.Submission) (agent.Result, error) {
	body, err := json.Marshal(s)
	return agent.Result{Submission: body, Usage: thread.Usage{InputTokens: 100, CostUSD: 0.25}}, err
}

func approves(context.Context, agent.Task) (agent.Result, error) { return says(testbed.Approve()) }

func hangs(ctx context.Context, _ agent.Task) (agent.Result, error) {
	<-ctx.Done()
	return agent.Result{}, ctx.Err()
}

// rig is a runner that takes one turn, with its progress to hand.
type rig struct {
	*runner.Runner
	t     *testing.T
	steps chan runner.Progress
}

func newRig(t *testing.T, c *client.Client, a fake) *rig {
	r := &rig{t: t, steps: make(chan runner.Progress, 1000)}
	r.Runner = &runner.Runner{Client: c, Agent: a, Cache: t.TempDir(), Once: true, Report: func(p runner.Progress) { r.steps <- p }}
	return r
}

// start runs in the background; wait returns how that ended.
func (r *rig) start() (stop context.CancelFunc, wait func() error) {
	ctx, stop := context.WithTimeout(r.t.Context(), time.Minute)
	ended := make(chan error, 1)
	go func() { ended <- r.Run(ctx) }()
	wait = sync.OnceValue(func() error { return <-ended })
	r.t.Cleanup(func() { stop(); _ = wait() })
	return stop, wait
}

func (r *rig) run() error {
	_, wait := r.start()
	return wait()
}

func (r *rig) await(step runner.Step) runner.Progress {
	r.t.Helper()
	for {
		select {
		case p := <-r.steps:
			if p.Step == step {
				return p
			}
			r.t.Log(p.Step, p.Detail)
		case <-time.After(time.Minute):
			r.t.Fatalf("the runner never reached %s", step)
		}
	}
}

func released(t *testing.T, b *testbed.Bed, pull *githubsim.Pull) (reasons string) {
	for event, err := range b.Admin.Events(t.Context(), testbed.ThreadID(pull)) {
		simtest.OK(t, err)
		if event.Type == thread.TurnEnded(thread.Released) {
			reasons += event.Detail
		}
	}
	return reasons
}

// through puts a proxy before the server, which may answer a call itself.
func through(t *testing.T, b *testbed.Bed, h *testbed.Harness, intercept func(call string, w http.ResponseWriter, forward func(http.ResponseWriter))) *client.Client {
	target, _ := url.Parse(b.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		intercept(path.Base(r.URL.Path), w, func(to http.ResponseWriter) { proxy.ServeHTTP(to, r) })
	}))
	t.Cleanup(server.Close)
	return h.At(server.URL).Client
}

func TestALaterRoundGetsWhatChangedSinceAndItsCostIsRecorded(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	pull, h := b.Open(), b.Reviewer("a")
	h.Review(testbed.Object(testbed.Bug("Divides by zero", testbed.CartPath, 4)))
	_, err := pull.Push(githubsim.Write("guard.go", "package shop\n"))
	simtest.OK(t, err)
	b.Wait(pull, "open/waiting")

	r := newRig(t, h.Client, func(_ context.Context, task agent.Task) (agent.Result, error) {
		since, _ := os.ReadFile(task.SinceFile)
		if !strings.Contains(string(since), "guard.go") || strings.Contains(string(since), testbed.CartPath) || len(task.Changed) != 2 {
			t.Errorf("changed: %v; since the last review:\n%s", task.Changed, since)
		}
		if !strings.Contains(task.Refusal, "votes_missing") || !strings.Contains(string(task.Previous), "approve") {
			return says(testbed.Approve())
		}
		return says(testbed.Approve(testbed.Vote("F1", thread.Fixed)))
	})
	simtest.OK(t, r.run())
	if usage := b.Wait(pull, "resolved/consensus").Reviews[1].Usage; *usage != (thread.Usage{InputTokens: 200, CostUSD: 0.5}) {
		t.Errorf("two runs cost %+v", usage)
	}
}

func TestAFailedTurnIsReleasedWithItsReason(t *testing.T) {
	t.Parallel()
	fails := func(err error) fake {
		return func(context.Context, agent.Task) (agent.Result, error) { return agent.Result{}, err }
	}
	for name, c := range map[string]struct {
		agent  fake
		budget string
		reason string
		err    error
		paused bool
	}{
		"a crash, without its secret": {agent: fails(errors.New("crashed with sk-ant-" + strings.Repeat("a", 30))), reason: "crashed with [redacted]", err: runner.ErrTurnFailed},
		"a spent quota":               {agent: fails(&agent.QuotaError{RetryAfter: time.Hour}), reason: "out of quota", err: runner.ErrTurnFailed, paused: true},
		"no login":                    {agent: fails(agent.ErrSetup), reason: "not set up", err: agent.ErrSetup},
		"out of time":                 {agent: hangs, budget: "14s", reason: "budget ran out", err: runner.ErrTurnFailed},
		"refused twice": {reason: "refused twice: objection_needs_finding", err: runner.ErrTurnFailed,
			agent: func(context.Context, agent.Task) (agent.Result, error) { return says(testbed.Object()) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, testbed.Options{Tune: func(s *app.Settings) { s.TurnBudget, s.LockTTL = c.budget, c.budget }})
			pull, h := b.Open(), b.Reviewer("a")
			r := newRig(t, h.Client, c.agent)
			r.Once = !errors.Is(c.err, agent.ErrSetup)
			if err := r.run(); !errors.Is(err, c.err) {
				t.Errorf("the run ended with %v", err)
			}
			if got := released(t, b, pull); !strings.Contains(got, c.reason) {
				t.Errorf("released with %q", got)
			}
			if me, err := h.Me(t.Context()); err != nil || (me.PausedUntil != nil) != c.paused {
				t.Errorf("the harness is %+v, %v", me, err)
			}
		})
	}
}

func TestAPushStopsTheAgent(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pull, r := b.Open(), newRig(t, b.Reviewer("a").Client, hangs)
	r.Lease = 6 * time.Second
	_, wait := r.start()
	r.await(runner.Working)
	_, err := pull.Push(githubsim.Write("more.go", "package shop\n"))
	simtest.OK(t, err)
	r.await(runner.Superseded)
	if err, got := wait(), released(t, b, pull); err != nil || !strings.Contains(got, "superseded") {
		t.Errorf("ended with %v, released with %q", err, got)
	}
}

func TestAnInterruptReleasesEveryTurn(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pulls, r := []*githubsim.Pull{b.Open(), b.Open()}, newRig(t, b.Reviewer("a").Client, hangs)
	r.Once, r.Parallel = false, 2
	stop, wait := r.start()
	r.await(runner.Working)
	r.await(runner.Working)
	stop()
	simtest.OK(t, wait())
	for _, pull := range pulls {
		if got := released(t, b, pull); got != "the runner was stopped" {
			t.Errorf("released with %q", got)
		}
	}
}

func TestRevokingTheHarnessStopsItsAgentAndTheRunner(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	b.Open()
	r := newRig(t, b.Reviewer("a").Client, hangs)
	r.Once, r.Lease = false, 6*time.Second
	_, wait := r.start()
	r.await(runner.Working)
	simtest.OK(t, b.Admin.Revoke(t.Context(), "a"))
	if err := wait(); thread.CodeOf(err) != thread.Unauthenticated {
		t.Errorf("ended with %v", err)
	}
}

func TestASubmissionWaitsOutAHaltLongerThanItsLease(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	pull, beats, halts := b.Open(), make(chan bool, 100), make(chan *thread.Halt, 1)
	c := through(t, b, b.Reviewer("a"), func(call string, w http.ResponseWriter, forward func(http.ResponseWriter)) {
		if forward(w); call == "heartbeat" {
			beats <- true
		}
	})
	r := newRig(t, c, func(ctx context.Context, _ agent.Task) (agent.Result, error) {
		halt, _ := b.Admin.Halt(ctx, wire.HaltRequest{Reason: "an incident"})
		halts <- halt
		return says(testbed.Approve())
	})
	r.Lease = 6 * time.Second
	_, wait := r.start()
	r.await(runner.Waiting)
	for range 4 {
		select {
		case <-beats:
		case <-time.After(time.Minute):
			t.Fatal("the heartbeat stopped")
		}
	}
	simtest.OK(t, b.Admin.Resume(t.Context(), (<-halts).ID))
	simtest.OK(t, wait())
	b.Wait(pull, "resolved/consensus")
}

func TestOutagesAndALostAnswerStillGiveOneReview(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pull := b.Open()
	var called sync.Map
	c := through(t, b, b.Reviewer("a"), func(call string, w http.ResponseWriter, forward func(http.ResponseWriter)) {
		if _, again := called.LoadOrStore(call, true); again {
			forward(w)
			return
		}
		if call == "submit" {
			forward(httptest.NewRecorder())
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	var runs atomic.Int32
	simtest.OK(t, newRig(t, c, func(context.Context, agent.Task) (agent.Result, error) {
		runs.Add(1)
		return says(testbed.Approve())
	}).run())
	if reviews := b.Wait(pull, "").Reviews; len(reviews) != 1 || runs.Load() != 1 {
		t.Errorf("%d reviews from %d runs", len(reviews), runs.Load())
	}
}

func TestTheAgentStopsWhenTheLeaseCannotBeRenewed(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	b.Open()
	r := newRig(t, through(t, b, b.Reviewer("a"), func(call string, w http.ResponseWriter, forward func(http.ResponseWriter)) {
		if call == "heartbeat" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward(w)
	}), hangs)
	r.Lease = 2 * time.Second
	r.start()
	if p := r.await(runner.Failed); !strings.Contains(p.Detail, "lease ran out") {
		t.Errorf("failed with %q", p.Detail)
	}
}

func TestDailyLimitsHoldAcrossRestarts(t *testing.T) {
	t.Parallel()
	for _, limits := range []runner.Limits{{Turns: 2}, {USD: 0.5}} {
		t.Run(fmt.Sprint(limits), func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, testbed.Options{})
			h, cache := b.Reviewer("a"), t.TempDir()
			now := time.Date(2026, 3, 1, 23, 59, 59, 0, time.UTC)
			restart := func() *rig {
				b.Open()
				r := newRig(t, h.Client, approves)
				r.Cache, r.Daily = cache, limits
				r.SpendAt(now)
				return r
			}
			simtest.OK(t, restart().run())
			r := restart()
			r.Once = false
			r.start()
			r.await(runner.Submitted)
			r.await(runner.Waiting)
			if err := restart().run(); err == nil || !strings.Contains(err.Error(), "limit") {
				t.Errorf("a third turn gave %v", err)
			}
			now = now.Add(time.Second)
			simtest.OK(t, restart().run())
		})
	}
}

func TestARunnerThatCouldNotWorkDoesNotStart(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	h := b.Reviewer("a")
	for want, spoil := range map[string]func(*rig){
		"no role that takes turns": func(r *rig) { r.Client = b.Admin },
		"cannot take fix turns":    func(r *rig) { r.Kinds = []thread.Kind{thread.KindFix} },
		"is not an advisor":        func(r *rig) { r.AdvisorOnly = true },
		"does not report":          func(r *rig) { r.Agent, r.Daily.USD = struct{ agent.Agent }{r.Agent}, 1 },
	} {
		r := newRig(t, h.Client, approves)
		spoil(r)
		if err := r.run(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATurnFetchesInOneRequestAndLeavesATidyCacheWithoutTheToken(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	pull, h := b.Open(), b.Reviewer("a")
	var fetches atomic.Int32
	r := newRig(t, through(t, b, h, func(call string, w http.ResponseWriter, forward func(http.ResponseWriter)) {
		if call == "refs" || call == "git-upload-pack" {
			fetches.Add(1)
		}
		forward(w)
	}), approves)
	unused := filepath.Join(r.Cache, "mirrors", "acme-old-0123456789abcdef")
	simtest.OK(t, os.MkdirAll(unused, 0o700))
	simtest.OK(t, os.Chtimes(unused, time.Time{}, time.Now().AddDate(0, -2, 0)))

	simtest.OK(t, r.run())
	b.Wait(pull, "resolved/consensus")
	if _, err := os.Stat(unused); err == nil || fetches.Load() != 1 {
		t.Errorf("%d requests to fetch; the unused mirror is gone: %t", fetches.Load(), err != nil)
	}
	for name, content := range gittest.Read(t, r.Cache) {
		if strings.Contains(content, h.Token) {
			t.Errorf("the token is in %s", name)
		}
	}
}

func TestADamagedMirrorCostsOneTurn(t *testing.T) {
	t.Parallel()
	for _, damaged := range []string{"packed-refs", "objects/pack/*.pack", "objects/pack/*.idx"} {
		b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
		pull, r := b.Open(), newRig(t, b.Reviewer("a").Client, approves)
		simtest.OK(t, r.run())
		names, _ := filepath.Glob(filepath.Join(r.Cache, "mirrors", "*", "git", damaged))
		simtest.OK(t, errors.Join(os.Remove(names[0]), os.WriteFile(names[0], make([]byte, 100), 0o600)))

		simtest.Push(t, pull, "guard.go", "package shop\n")
		b.Wait(pull, "open/waiting")
		if r.run() != nil {
			simtest.OK(t, r.run())
		}
		b.Wait(pull, "resolved/consensus")
	}
}
