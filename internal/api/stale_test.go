package api_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
)

// A replica first tries a submit on the roster and the thread as it last knew them. These change both on another.

func TestATokenEndsOnEveryReplicaWhateverItSends(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		lap := 0
		for _, end := range []string{"DELETE /v1/harnesses/%s", "POST /v1/harnesses/%s/token"} {
			for _, try := range []struct{ call, body string }{
				{"%s/submit", approval}, {"%s/submit", "{"}, {"%sx.x/submit", approval}, {"%.9s/next", "{}"}, {"%.9s/next", `{"wait_seconds": -1}`},
			} {
				lap++
				path, eve := near.open(), near.Reviewer(fmt.Sprint("eve", lap))
				turn := near.claim(eve, path)
				near.Settle() // so that no job reads the new roster for it
				if a := far.do(admin, fmt.Sprintf(end, eve.Slug), nil); a.status >= 300 {
					t.Fatalf("%s: %d %s", end, a.status, a.body)
				}
				if a := near.do(eve.Token, "POST "+fmt.Sprintf(try.call, turn), try.body); a.status != 401 || len(near.thread(path).Reviews) > 0 {
					t.Errorf("after %s, %v got %d %s", end, try, a.status, a.body)
				}
			}
		}
	})
}

func TestASubmitIsJudgedByTheStoredThreadWhereverTheTurnWasClaimed(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		path, ada, bob := near.open(), near.Reviewer("ada"), near.Reviewer("bob")
		first := near.claim(ada, path)
		answered := far.do(ada.Token, "POST "+first+"/submit", approval)
		if again := near.do(ada.Token, "POST "+first+"/submit", approval); again.status != 200 || !bytes.Equal(again.body, answered.body) {
			t.Errorf("the resend got %d %s", again.status, again.body)
		}
		got := ok[wire.Submitted](near, 200, bob.Token, "POST "+far.claim(bob, path)+"/submit", approval).Thread
		if testbed.State(got) != "resolved/consensus" || len(got.Reviews) != 2 {
			t.Errorf("the thread is %s, with %d reviews", testbed.State(got), len(got.Reviews))
		}
	})
}

func TestAReplacedTokenDoesNotMakeItsHarnessConnected(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		eve := near.Reviewer("eve")
		ok[any](near, 200, eve.Token, "GET /v1/me", nil)
		if a := far.do(admin, "POST /v1/harnesses/eve/token", nil); a.status >= 300 {
			t.Fatalf("%d %s", a.status, a.body)
		}
		ok[any](near, 401, eve.Token, "POST /v1/turns/next", nil)
		if got := ok[wire.Harnesses](near, 200, admin, "GET /v1/harnesses", nil).Harnesses[0]; got.Connected || got.LastSeenAt != nil {
			t.Errorf("it is %+v", got)
		}
	})
}
