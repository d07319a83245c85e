package github

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

type sharedThrottle struct {
	mu     sync.Mutex
	paused map[int64]time.Time
	slots  map[int64]time.Time
	err    error
}

func newThrottle() *sharedThrottle {
	return &sharedThrottle{paused: map[int64]time.Time{}, slots: map[int64]time.Time{}}
}

func (s *sharedThrottle) PausedUntil(_ context.Context, id int64) (time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.paused[id], s.err
}

func (s *sharedThrottle) Pause(_ context.Context, id int64, until time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused[id] = until
	return s.err
}

func (s *sharedThrottle) NextWrite(_ context.Context, id int64, gap time.Duration) (time.Duration, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return 0, s.err
	}
	wait := max(0, time.Until(s.slots[id].Add(gap)))
	s.slots[id] = time.Now().Add(wait)
	return wait, nil
}

// inMemory is an App on github.com whose requests go to handle instead of a network, for tests on a fake clock.
func inMemory(t *testing.T, throttle Throttle, handle func(*http.Request) (int, http.Header)) *App {
	app := newApp(t, Config{AppID: 1, PrivateKey: testKey(), Throttle: throttle})
	app.transport = roundTripper(func(r *http.Request) (*http.Response, error) {
		resp := &http.Response{StatusCode: http.StatusCreated, Header: http.Header{}, Request: r}
		resp.Body = io.NopCloser(strings.NewReader(`{"token":"t","expires_at":"2100-01-01T00:00:00Z"}`))
		if !strings.HasSuffix(r.URL.Path, "/access_tokens") {
			resp.StatusCode, resp.Header = handle(r)
		}
		return resp, nil
	})
	return app
}

func pausedFor(err error) time.Duration {
	if limit, ok := errors.AsType[*RateLimitError](err); ok {
		return time.Until(limit.RetryAt())
	}
	return 0
}

func TestHowLongALimitLasts(t *testing.T) {
	t.Parallel()
	theirClock := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	quota := func(remaining string) http.Header {
		return http.Header{
			"Date": {theirClock.Format(http.TimeFormat)}, "X-Ratelimit-Remaining": {remaining},
			"X-Ratelimit-Reset": {strconv.FormatInt(theirClock.Unix()+600, 10)},
		}
	}
	tests := map[string]struct {
		status int
		header http.Header
		want   []time.Duration
	}{
		"as told":                    {403, http.Header{"Retry-After": {"7"}}, []time.Duration{7 * time.Second, 7 * time.Second}},
		"to the reset, by its clock": {403, quota("0"), []time.Duration{10 * time.Minute}},
		"the same as a 429":          {429, quota("0"), []time.Duration{10 * time.Minute}},
		"ever longer if not told":    {429, quota("9"), []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute}},
		"not at all for a plain 403": {403, quota("9"), []time.Duration{0}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				calls := 0
				repo := inMemory(t, nil, func(*http.Request) (int, http.Header) {
					calls++
					return tt.status, tt.header
				}).Repo(5, 0, "acme/shop")
				for _, want := range tt.want {
					same(t, pausedFor(errOf(repo.Info(t.Context()))), want)
					if want > 0 {
						same(t, pausedFor(errOf(repo.Info(t.Context()))), want)
					}
					time.Sleep(want)
				}
				same(t, calls, len(tt.want))
			})
		})
	}
}

func TestAPauseReachesOtherReplicasAndNoOtherInstallation(t *testing.T) {
	t.Parallel()
	for _, limit := range []githubsim.Throttle{{}, {Status: 429}, {Secondary: true}, {Secondary: true, NoRetryAfter: true}} {
		w, shared := newWorld(t, nil), newThrottle()
		app, first := w.replica(t, shared)
		_, second := w.replica(t, shared)
		limit.For = 30 * time.Minute
		simtest.OK(t, w.sim.Throttle(w.people.InstallationID(), limit))

		same(t, pausedFor(errOf(first.Info(t.Context()))) > 0, true)
		w.sim.ResetCalls()
		same(t, pausedFor(errOf(second.Info(t.Context()))) > 0, true)
		same(t, w.sim.Calls("", ""), nil)
		other := simtest.Repo(t, w.sim, "globex/site")
		must(app.Repo(other.InstallationID(), other.ID(), "globex/site").Info(t.Context()))
	}
}

func TestWritesToGitHubComArePaced(t *testing.T) {
	t.Parallel()
	broken := newThrottle()
	broken.err = errors.New("down")
	tests := map[string]struct {
		throttle Throttle
		replicas int
	}{"alone": {nil, 1}, "across replicas": {newThrottle(), 2}, "with the store down": {broken, 1}}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var mu sync.Mutex
				start, sent := time.Now(), map[string][]float64{}
				record := func(r *http.Request) (int, http.Header) {
					mu.Lock()
					defer mu.Unlock()
					call := r.Method + " " + strings.Split(r.URL.Path, "/")[2]
					sent[call] = append(sent[call], time.Since(start).Seconds())
					return http.StatusOK, http.Header{}
				}
				var apps []*App
				for range tt.replicas {
					apps = append(apps, inMemory(t, tt.throttle, record))
				}
				var callers sync.WaitGroup
				for i := range 4 {
					callers.Go(func() { must(apps[i%len(apps)].Repo(5, 0, "acme/shop").Reply(t.Context(), 1, 1, "x")) })
				}
				synctest.Wait()
				must(apps[0].Repo(5, 0, "acme/shop").Info(t.Context()))
				must(apps[0].Repo(6, 0, "globex/site").Reply(t.Context(), 1, 1, "x"))

				hurried, cancel := context.WithTimeout(t.Context(), time.Millisecond)
				defer cancel()
				same(t, Refused(errOf(apps[0].Repo(5, 0, "acme/shop").Reply(hurried, 1, 1, "x"))), true)
				callers.Wait()
				same(t, sent, map[string][]float64{"POST acme": {0, 1, 2, 3}, "GET acme": {0}, "POST globex": {0}})
			})
		})
	}
}
