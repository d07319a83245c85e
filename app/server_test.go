package app_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
)

func fetch(t *testing.T, request *http.Request) (int, string) {
	t.Helper()
	response, err := http.DefaultClient.Do(request)
	simtest.OK(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	simtest.OK(t, err)
	return response.StatusCode, string(body)
}

func get(t *testing.T, url, token string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	simtest.OK(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	return fetch(t, request)
}

func TestMetricsNeedATokenAndCountWhatHappened(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	reviewers(b).green(t, b)
	if status, _ := get(t, b.URL+"/metrics", ""); status != http.StatusUnauthorized {
		t.Errorf("without a token: %d", status)
	}
	_, body := get(t, b.URL+"/metrics", testbed.AdminToken)
	for _, line := range []string{
		`conclave_threads{state="resolved"} 1`, `conclave_turns_total{kind="review",outcome="submitted"} 2`, "conclave_store_up 1",
		`conclave_queue_parked{queue="inbox"} 0`, `conclave_github_requests_total{method="POST",status="201"}`,
		`conclave_http_requests_total{route="/webhook",status="202"}`, "conclave_oldest_offer_seconds 0",
	} {
		if !strings.Contains(body, line) {
			t.Errorf("no %s in:\n%s", line, body)
		}
	}
}

func TestWhileRedisIsDownNothingIsAcknowledgedAndThenAllRecovers(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Redis: true})
	p, pull := reviewers(b), b.Open()
	b.Settle()
	b.Redis.Stop()
	simtest.Push(t, pull, "a", "a")
	simtest.Flush(t, b.Sim)
	deliveries := b.Sim.Deliveries()
	refused := deliveries[len(deliveries)-1]
	healthy, _ := get(t, b.URL+"/healthz", "")
	ready, _ := get(t, b.URL+"/readyz", "")
	if refused.Status != http.StatusServiceUnavailable || ready != http.StatusServiceUnavailable || healthy != http.StatusOK {
		t.Errorf("webhook %d, readyz %d, healthz %d", refused.Status, ready, healthy)
	}
	b.Redis.Start()
	b.Eventually("it is ready", func() error {
		if status, body := get(t, b.URL+"/readyz", ""); status != http.StatusOK {
			return fmt.Errorf("%d %s", status, body)
		}
		return nil
	})
	b.Sim.Deliver(refused.Event, refused.Body)
	p[0].Review(testbed.Approve())
	b.Wait(pull, "open/waiting")
}

func TestARestartAnswersLongPollsAndKeepsLiveTurns(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{Policy: "quorum: 1"}, func(t *testing.T, b *testbed.Bed) {
		b.Sim.SetMode(githubsim.Repeat)
		p, pull := reviewers(b), b.Open()
		turn := p[0].Take()
		polled := make(chan error)
		go func() {
			_, err := p[1].Next(t.Context(), wire.NextRequest{WaitSeconds: wire.MaxWaitSeconds})
			polled <- err
		}()
		b.Eventually("b is polling", func() error {
			if me, err := p[1].Me(t.Context()); err != nil || !me.Connected {
				return fmt.Errorf("not connected (%w)", err)
			}
			return nil
		})
		b.Restart()
		simtest.OK(t, <-polled)
		if got := p[0].At(b.URL).Finish(turn, testbed.Approve()); got.Round != 1 {
			t.Errorf("repeated deliveries made %d rounds", got.Round)
		}
		simtest.WaitCheck(t, pull, "success")
	})
}
