package api_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestTheServersOwnAffairsAreForItsAdmin(t *testing.T) {
	r := start(t, testbed.Options{})
	local := r.Join("local", thread.Grant{Repos: []string{"acme/*"}, Roles: []thread.Role{thread.RoleAdmin}})
	var refusals []refusal
	for _, call := range []string{"GET /v1/audit", "GET /v1/roster/events", "GET /v1/parked", "POST /v1/parked/1/retry"} {
		refusals = append(refusals, refusal{local.Token, call, nil, 403, thread.Forbidden, "*/*"})
	}
	r.refuses(refusals...)
	if me := ok[wire.Harness](r, 200, admin, "GET /v1/me", nil); me.Slug != "admin" {
		t.Errorf("the admin token is %+v", me)
	}
	if a := r.do(local.Token, "GET /metrics", nil); !strings.Contains(string(a.body), `conclave_http_requests_total{route="/v1/parked/{id}/retry",status="403"} 1`) {
		t.Errorf("the metrics are %d %s", a.status, a.body)
	}
}

func TestAnAuditNamesTheFirstBrokenLink(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		r.review(r.Reviewer("ada"), r.open(), bug)
		if audit := ok[wire.Audit](r, 200, admin, "GET /v1/audit", nil); audit.Chains != 2 || len(audit.Broken) != 0 {
			t.Fatalf("the audit is %+v", audit)
		}
		c, tampered := &store.Commit{Deletes: []string{"roster/event/00000001"}}, ""
		for key, value := range r.records() {
			if strings.Contains(key, "/event/") && strings.Contains(value, "an empty cart") {
				tampered = key
				c.Put(key, []byte(strings.Replace(value, "an empty cart", "no cart at all", 1)))
			}
		}
		simtest.OK(t, r.Store.Commit(t.Context(), c))
		broken := ok[wire.Audit](r, 200, admin, "GET /v1/audit", nil).Broken
		if len(broken) != 2 || broken[0].Chain != "roster" || broken[0].Seq != 1 || tampered != fmt.Sprintf("%s/event/%08d", broken[1].Chain, broken[1].Seq) {
			t.Errorf("after tampering with %s, the broken links are %+v", tampered, broken)
		}
	})
}

func TestParkedJobsAreListedAndRetried(t *testing.T) {
	r := start(t, testbed.Options{})
	r.Settle()
	r.Stop()

	quiet := slog.New(slog.DiscardHandler)
	s, err := r.Config().Store.Open(t.Context(), quiet)
	simtest.OK(t, err)
	c := &store.Commit{}
	c.Add(jobs.Mark(jobs.Inbox, "", "a", s.Now()), jobs.Mark(jobs.Comments, "", "b", s.Now()), jobs.Mark(jobs.Inbox, "", "c", s.Now()))
	simtest.OK(t, s.Commit(t.Context(), c))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		fail := func(context.Context, *jobs.Job) error { return errors.New("no luck") }
		jobs.Run(ctx, s, quiet, jobs.Queue{Name: jobs.Inbox, ParkAfter: 1, Handle: fail}, jobs.Queue{Name: jobs.Comments, ParkAfter: 1, Handle: fail})
	}()
	r.Eventually("all are parked", func() error {
		inbox, _ := jobs.Stats(ctx, s, jobs.Inbox)
		if comments, _ := jobs.Stats(ctx, s, jobs.Comments); inbox.Parked+comments.Parked < 3 {
			return errors.New("some are not")
		}
		return nil
	})
	cancel()
	<-ended
	simtest.OK(t, s.Close())

	r.Restart()
	ids := r.walk(admin, "/v1/parked?", "parked", "id")
	if len(ids) != 3 {
		t.Fatalf("parked are %v", ids)
	}
	for _, id := range ids {
		ok[any](r, 204, admin, "POST /v1/parked/"+id+"/retry", nil)
	}
	if list, again := r.do(admin, "GET /v1/parked", nil), r.do(admin, "POST /v1/parked/"+ids[0]+"/retry", nil); string(list.body) != `{"parked":[],"next_cursor":null}` || again.status != 404 {
		t.Errorf("afterwards the list is %s, and another retry gets %d", list.body, again.status)
	}
}

// eventsUntil follows the feed up to an event of that type.
func eventsUntil(t *testing.T, c *client.Client, after string, last thread.EventType) (events []client.FeedEvent) {
	t.Helper()
	for event, err := range c.Follow(t.Context(), after) {
		simtest.OK(t, err)
		if events = append(events, event); event.Type == last {
			break
		}
	}
	return events
}

func TestTheFeedKeepsToItsScopeAndResumesAfterARestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		ada := r.Join("ada", thread.Grant{Repos: []string{"acme/*"}})
		r.Wait(simtest.Open(t, simtest.Repo(t, r.Sim, "other/secret"), githubsim.PullOptions{}), "open/waiting")
		turn := r.claim(ada, r.open())
		before := eventsUntil(t, ada.Client, "0", thread.TurnClaimed)
		for _, event := range before {
			if event.Repo != "acme/shop" {
				t.Errorf("ada heard %+v", event)
			}
		}
		r.Restart()
		ok[any](r, 200, ada.Token, "POST "+turn+"/submit", approval)
		if after := eventsUntil(t, ada.At(r.URL).Client, before[len(before)-1].ID, "turn.submitted"); len(after) != 1 || after[0].Actor != "ada" {
			t.Errorf("after the restart ada heard %+v", after)
		}
	})
}

func TestARevokedTokensFeedEndsOnEveryReplica(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, far.URL+"/v1/events", nil)
		req.Header.Set("Authorization", "Bearer "+near.Reviewer("ada").Token)
		resp, err := http.DefaultClient.Do(req)
		simtest.OK(t, err)
		defer resp.Body.Close()
		first := testbed.ThreadID(near.Open())
		stream := bufio.NewReader(resp.Body)
		for line := ""; !strings.Contains(line, first); {
			line, err = stream.ReadString('\n')
			simtest.OK(t, err)
		}
		ok[any](near, 204, admin, "DELETE /v1/harnesses/ada", nil)
		second := testbed.ThreadID(near.Open())
		if rest, err := io.ReadAll(stream); err != nil || strings.Contains(string(rest), second) {
			t.Errorf("the stream went on with %s (%v)", rest, err)
		}
	})
}
