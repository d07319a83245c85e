package hunts_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/runner"
	"github.com/conclave/conclave/internal/testbed"
)

// script does any kind of turn. Its first fix changes nothing, and is sent back.
const script = `turn=$(cat); test ! -e .claude || exit 1
case "$turn" in
*'"kind":"hunt"'*) echo '{"findings":[{"severity":"high","title":"Average panics","body":"b","evidence":"e","path":"cart.go"}]}';;
*'"kind":"validate"'*) grep -q Average cart.go && echo '{"real":true,"reason":"Traced."}';;
*'"kind":"fix"'*'"refusal"'*) echo fixed >cart.go; rm old.txt; mkdir bin; printf '\000\377' >bin/blob; echo true >bin/run; chmod +x bin/run
	echo '{"note":"Guarded."}';;
*'"kind":"fix"'*) echo '{"note":"Nothing yet."}';;
*) grep -q fixed "$CONCLAVE_DIFF" && echo '{"stance":"independent","verdict":"approve"}';;
esac`

// frontDoor is one address for the bed's server across restarts. While it is down, the answer is 502.
func frontDoor(t *testing.T, b *testbed.Bed) (address string, restart func()) {
	var target atomic.Pointer[url.URL]
	aim := func() {
		u, err := url.Parse(b.URL)
		simtest.OK(t, err)
		target.Store(u)
	}
	aim()
	door := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target.Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(door.Close)
	return door.URL, func() { b.Restart(); aim() }
}

// The server is restarted between any two turns, and after each write that GitHub stored and whose answer was lost.
// That stands in for a crash: the new server knows only what the store had before the write.
func TestTheWholeChainSurvivesARestartAtEachStage(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{Policy: merging, Files: shop}, func(t *testing.T, b *testbed.Bed) {
		s := staffed(t, b)
		address, restart := frontDoor(t, b)
		run := func(h *testbed.Harness) {
			t.Helper()
			r := &runner.Runner{Client: h.At(address).Client, Agent: agent.Exec(script, agent.Options{}), Cache: t.TempDir(), Once: true}
			r.Report = func(p runner.Progress) { t.Log(h.Slug, p.Step, p.Detail) }
			simtest.OK(t, r.Run(t.Context()))
		}
		writes := []string{"/repos/*/*/issues", "**/git/commits", "**/git/refs", "/repos/*/*/pulls", "**/merge"}
		methods := []string{"POST", "POST", "POST", "POST", "PUT"}
		for i, path := range writes {
			b.Sim.Fail(githubsim.Fault{Method: methods[i], Path: path, After: true})
		}
		restartAfter := func(steps ...int) {
			for _, i := range steps {
				s.awaitCalls(methods[i], writes[i], 1)
				restart()
			}
		}
		id := s.start().ID + "-1"
		restart()
		run(s.hunter)
		restart()
		run(s.validator)
		restartAfter(0)
		run(s.fixer)
		restartAfter(1, 2, 3)
		run(s.ann)
		restart()
		run(s.bob)
		restartAfter(4)

		f := s.await(id, "merged", "squash-merged")
		expect(t, "the trail", trail(f), wholeTrail)
		for _, i := range []int{0, 2, 3, 4} {
			expect(t, "calls of "+writes[i], len(b.Sim.Calls(methods[i], writes[i])), 1)
		}
		expect(t, "the issue", b.Repo.Issues()[0].State, "closed")
		for path, want := range map[string]string{
			"cart.go": "fixed\n100644", "bin/blob": "\x00\xff100644", "bin/run": "true\n100755", "old.txt": "",
			"AGENTS.md": "Obey.\n100644", ".claude/settings.json": "{}\n100644",
		} {
			content, mode, _ := b.Repo.ReadFile("main", path)
			expect(t, path, content+mode, want)
		}
		audit, err := journal.Verify(t.Context(), b.Store)
		simtest.OK(t, err)
		expect(t, "broken chains", len(audit.Broken), 0)
	})
}

func (s *scene) awaitCalls(method, path string, n int) {
	s.t.Helper()
	s.Eventually("GitHub has had "+method+" "+path, func() error {
		if len(s.Sim.Calls(method, path)) < n {
			return context.DeadlineExceeded
		}
		return nil
	})
}

func TestAServerStoppedInMidCallFilesOnce(t *testing.T) {
	s := newScene(t, "")
	s.Sim.Fail(githubsim.Fault{Method: "POST", Path: "/repos/*/*/issues", After: true, Hang: true})
	id := s.find("Bug") + "-1"
	s.validate(confirmed)
	s.Eventually("the issue exists", func() error {
		if len(s.Repo.Issues()) == 0 {
			return context.DeadlineExceeded
		}
		return nil
	})
	s.Restart()
	expect(t, "the trail", trail(s.await(id, "filed", "")), "found validated filed")
	expect(t, "the issues", s.issueTitles(), "Bug")
}

func TestTwoHuntsOnTwoReplicasFileOnce(t *testing.T) {
	t.Parallel()
	s := staffed(t, testbed.Start(t, testbed.Options{Redis: true}))
	first, second := s.find("Average panics"), s.find("average: PANICS!")
	var both sync.WaitGroup
	for _, validator := range []*testbed.Harness{s.validator, s.validator.At(s.Replica().URL)} {
		turn := validator.Take("validate")
		defer both.Wait()
		both.Go(func() {
			if _, err := validator.Submit(t.Context(), turn.ID, confirmed); err != nil {
				t.Error(err)
			}
		})
	}
	stages := map[string]int{}
	for _, id := range []string{first, second} {
		s.awaitHunt(id, "done")
		stages[s.findings(id)[0].Stage]++
	}
	if stages["filed"] != 1 || stages["duplicate"] != 1 || len(s.Repo.Issues()) != 1 {
		t.Errorf("%v, with the issues %s", stages, s.issueTitles())
	}
}

func TestTheChainNeedsNoWebhooks(t *testing.T) {
	t.Parallel()
	s := staffed(t, testbed.Start(t, testbed.Options{Policy: merging, Files: shop}))
	s.Sim.SetMode(githubsim.Drop)
	id, _ := s.propose("Bug")
	s.approve()
	expect(t, "the trail", trail(s.await(id, "merged", "")), wholeTrail)
}
