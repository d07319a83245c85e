package api_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// A poll may be seen before it waits, and then claims for itself. Its turn must be the same either way.
func TestASubmitClaimsTheNextTurnForAWaitingPoll(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		ada, lap := r.Reviewer("ada"), 0
		r.Eventually("a submit and a claim share a commit", func() error {
			lap++
			id, bob := testbed.ThreadID(r.Open()), r.Reviewer(fmt.Sprint("bob", lap))
			first, polled := r.claim(ada, threadPath(id)), make(chan answer)
			go func() { polled <- r.do(bob.Token, "POST /v1/turns/next", `{"wait_seconds": 60, "lease_seconds": 300}`) }()
			r.awaitPoll(bob)
			submitted := ok[wire.Submitted](r, 200, ada.Token, "POST "+first+"/submit", approval).Thread
			var turn wire.Turn
			simtest.OK(t, json.Unmarshal((<-polled).body, &turn))
			if submitted.Turn != nil || turn.LeaseSeconds != 300 || turn.Thread.Turn.Harness != bob.Slug || len(turn.Thread.Reviews) != 1 {
				t.Fatalf("the submit got %+v, and the poll %+v", submitted, turn)
			}
			if late := r.do(ada.Token, "POST "+first+"/heartbeat", nil); late.Code != thread.TurnLost {
				t.Fatalf("the ended turn got %d %s", late.status, late.body)
			}
			ok[any](r, 200, bob.Token, "POST /v1/turns/"+turn.ID+"/submit", approval)
			if state := testbed.State(r.thread(threadPath(id))); state != "resolved/consensus" {
				t.Fatalf("the thread is %s", state)
			}

			commits := map[store.Version]bool{}
			for _, link := range ok[wire.Events](r, 200, admin, "GET "+threadPath(id)+"/events", nil).Events {
				if link.Turn != "" {
					record, err := r.Store.Refresh(t.Context(), fmt.Sprintf("thread/%s/event/%08d", id, link.Seq), 0)
					simtest.OK(t, err)
					commits[record.Version] = true
				}
			}
			if len(commits) != 3 {
				return errors.New("two turns did not take three commits")
			}
			return nil
		})
	})
}

func TestARefusedSubmitLeavesAWaitingPollWaiting(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		ada, bob := r.Reviewer("ada"), r.Reviewer("bob")
		turn, polled := r.claim(ada, r.open()), make(chan answer)
		go func() { polled <- r.do(bob.Token, "POST /v1/turns/next", `{"wait_seconds": 60}`) }()
		r.awaitPoll(bob)
		if a := r.do(ada.Token, "POST "+turn+"/submit", `{"stance": "independent", "verdict": "request_changes"}`); a.status == 200 {
			t.Fatal("changes were requested without a finding")
		}
		ok[any](r, 200, ada.Token, "POST "+turn+"/submit", bug)
		var next wire.Turn
		if err := json.Unmarshal((<-polled).body, &next); err != nil || len(next.Thread.Findings) != 1 || next.Thread.Findings[0].Body == "" {
			t.Errorf("the poll got %+v (%v)", next, err)
		}
	})
}
