package api_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestABugIsFoundFixedAndPassed(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		pull, ada, bob, coder := r.Open(), r.Reviewer("ada"), r.Reviewer("bob"), r.as("coder", thread.RoleAuthor)
		path, first := threadPath(testbed.ThreadID(pull)), pull.Head()

		turn := ok[wire.Turn](r, 200, ada.Token, "POST /v1/turns/next", nil)
		if diff := r.do(ada.Token, "GET /v1/turns/"+turn.ID+"/diff", nil); turn.HeadSHA != first || !bytes.Contains(diff.body, []byte("+func Average")) {
			t.Errorf("the turn is at %s, with the diff %s", turn.HeadSHA, diff.body)
		}
		if beat := ok[wire.Heartbeat](r, 200, ada.Token, "POST /v1/turns/"+turn.ID+"/heartbeat", nil); beat.Superseded || beat.ExpiresAt.Before(turn.ExpiresAt) {
			t.Errorf("the heartbeat says %+v", beat)
		}
		ok[wire.Submitted](r, 200, ada.Token, "POST /v1/turns/"+turn.ID+"/submit", bug)
		ok[any](r, 204, ada.Token, "POST /v1/turns/next", nil)
		if got := testbed.State(r.review(bob, path, testbed.Object())); got != "changes_requested/upheld" {
			t.Fatalf("after two objections the thread is %s", got)
		}
		r.refuses([]refusal{
			{ada.Token, "POST " + path + "/claim", nil, 409, thread.NotOpen, "upheld"},
			{ada.Token, "POST " + path + "/resolve", nil, 409, thread.FindingsOpen, "F1"},
			{ada.Token, "POST " + path + "/findings/F1/replies", `{"body": "No."}`, 403, thread.NotAuthor, ""},
			{ada.Token, "POST " + path + "/fixes", wire.FixRequest{Commit: first, FindingIDs: []string{"F1"}}, 403, thread.NotAuthor, ""},
			{coder.Token, "POST " + path + "/fixes", wire.FixRequest{Commit: first, FindingIDs: []string{"F1"}}, 422, thread.FixNeedsNewHead, "F1"},
			{coder.Token, "POST " + path + "/fixes", wire.FixRequest{Commit: first}, 422, thread.Invalid, "finding_ids"},
			{coder.Token, "POST " + path + "/findings/F9/replies", `{"body": "No."}`, 404, thread.NotFound, "F9"},
			{coder.Token, "POST " + path + "/findings/F1/replies", wire.ReplyRequest{Body: coder.Token}, 422, thread.SecretBlocked, "body"},
		}...)
		if reply := ok[wire.Reply](r, 201, coder.Token, "POST "+path+"/findings/F1/replies", `{"body": "On it."}`); reply.By != "coder" || reply.Body != "On it." {
			t.Errorf("the reply is %+v", reply)
		}

		r.Sim.SetMode(githubsim.Drop) // the fix is recorded before anything tells of its push
		fixed := simtest.Push(t, pull, testbed.CartPath, "package shop\n")
		ok[wire.Fix](r, 201, coder.Token, "POST "+path+"/fixes", wire.FixRequest{Commit: fixed, FindingIDs: []string{"F1"}})
		ada.Review(testbed.Approve(testbed.Vote("F1", thread.Fixed)))
		if got := testbed.State(bob.Review(testbed.Approve(testbed.Vote("F1", thread.Fixed)))); got != "resolved/consensus" {
			t.Fatalf("after the fix the thread is %s", got)
		}
		simtest.WaitCheck(t, pull, "success")
	})
}

func TestAClaimIsRefusedForItsFirstReason(t *testing.T) {
	r := start(t, testbed.Options{Policy: "quorum: 3"})
	path, ada, bob, eve := r.open(), r.Reviewer("ada"), r.Reviewer("bob"), r.Reviewer("eve")
	own := r.Join("own", thread.Grant{Logins: []string{strings.ToUpper(githubsim.Developer)}})
	child, viewer := r.Join("child", thread.Grant{Parent: "own"}), r.as("viewer", thread.RoleViewer)
	claim := "POST " + path + "/claim"

	turn := r.claim(ada, path)
	r.refuses([]refusal{
		{admin, claim, nil, 403, thread.Forbidden, "joined"},
		{viewer.Token, claim, nil, 403, thread.Forbidden, "reviewer"},
		{viewer.Token, "POST /v1/turns/next", nil, 403, thread.Forbidden, "viewer"},
		{own.Token, claim, nil, 403, thread.ReviewerNotSeparate, "own"},
		{child.Token, claim, nil, 403, thread.ReviewerNotSeparate, "child"},
		{own.Token, "POST " + path + "/resolve", nil, 403, thread.ReviewerNotSeparate, ""},
		{bob.Token, claim, nil, 409, thread.TurnHeld, "ada"},
		{bob.Token, "POST " + path + "/resolve", nil, 409, thread.TurnHeld, "ada"},
		{bob.Token, "POST " + turn + "/submit", approval, 404, thread.NotFound, ""},
		{bob.Token, "POST " + turn + "/heartbeat", nil, 404, thread.NotFound, ""},
		{bob.Token, "POST " + turn + "/release", nil, 404, thread.NotFound, ""},
		{admin, "GET " + turn + "/diff", nil, 404, thread.NotFound, ""},
	}...)
	ok[any](r, 200, ada.Token, "POST "+turn+"/submit", approval)
	r.refuses(refusal{ada.Token, claim, nil, 409, thread.ConsecutiveTurn, ""})
	r.review(bob, path, approval)
	for range 2 {
		ok[any](r, 204, eve.Token, "POST "+r.claim(eve, path)+"/release", `{"reason": "the model crashed"}`)
	}
	r.refuses(refusal{ada.Token, claim, nil, 409, thread.NothingNew, ""}, refusal{eve.Token, claim, nil, 409, thread.BackingOff, ""})
	for _, h := range []*testbed.Harness{ada, bob, eve, own, child} {
		ok[any](r, 204, h.Token, "POST /v1/turns/next", nil)
	}
}

func TestARefusedSubmissionLeavesTheTurnLive(t *testing.T) {
	r := start(t, testbed.Options{})
	path, ada, bob := r.open(), r.Reviewer("ada"), r.Reviewer("bob")
	r.review(ada, path, bug)
	submit := "POST " + r.claim(bob, path) + "/submit"
	leak := testbed.Object()
	leak.Note = "It prints ghp_" + strings.Repeat("a", 36)
	r.refuses([]refusal{
		{bob.Token, submit, nil, 422, thread.Invalid, "stance"},
		{bob.Token, submit, `{"stance": "deny", "verdict": "approve", "finding": []}`, 422, thread.Invalid, `"finding"`},
		{bob.Token, submit, approval, 422, thread.VotesMissing, "F1"},
		{bob.Token, submit, testbed.Approve(testbed.Vote("F1", thread.Confirm)), 422, thread.ApprovalContradictsFinding, "F1"},
		{bob.Token, submit, testbed.Approve(testbed.Vote("F1", thread.Fixed)), 422, thread.FixNeedsNewHead, "F1"},
		{bob.Token, submit, `{"stance": "deny", "verdict": "request_changes", "votes": [{"finding": "F1", "vote": "deny", "reason": "No."}]}`, 422, thread.ObjectionNeedsFinding, ""},
		{bob.Token, submit, testbed.Object(testbed.Bug(strings.Repeat("é", 201), "", 0)), 422, thread.Invalid, "findings[0].title"},
		{bob.Token, submit, leak, 422, thread.SecretBlocked, "note"},
		{bob.Token, submit, approval + strings.Repeat(" ", wire.MaxRequestBytes), 413, thread.TooLarge, "1 MB"},
	}...)
	if a := r.do(bob.Token, submit, leak); strings.Contains(a.Detail, "ghp_") {
		t.Errorf("the refusal repeats the secret: %s", a.Detail)
	}
	got := ok[wire.Submitted](r, 200, bob.Token, submit,
		`{"stance": "CONFIRM", "verdict": "Request_Changes", "note": null, "findings": [{"severity": "High", "title": "Overflows", "line": null}]}`)
	if f := got.Thread.Findings; len(f) != 2 || f[1].Severity != thread.Blocker {
		t.Errorf("the findings are %+v", f)
	}
}

func TestAResentSubmissionGetsItsFirstAnswer(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		path, ada, bob := r.open(), r.Reviewer("ada"), r.Reviewer("bob")
		turn := r.claim(ada, path)
		submit := r.later(ada.Token, "POST "+turn+"/submit", approval)
		answers := together(submit, submit, submit, submit)
		r.review(bob, path, approval)
		ok[any](r, 201, admin, "POST /v1/halts", `{"reason": "a drill"}`)
		r.Settle()
		r.Restart()
		r.Settle()
		before := r.records()
		answers = append(answers, r.do(ada.Token, "POST "+turn+"/submit", `{"verdict":"approve","stance":"independent"}`))
		r.unchangedSince(before)
		for i, a := range answers {
			if a.status != 200 || !bytes.Equal(a.body, answers[0].body) {
				t.Errorf("answer %d is %d %s", i, a.status, a.body)
			}
		}
		r.refuses(
			refusal{ada.Token, "POST " + turn + "/submit", bug, 409, thread.AlreadySubmitted, ""},
			refusal{ada.Token, "POST " + turn + "/heartbeat", nil, 409, thread.TurnLost, ""},
		)
		if reviews := r.thread(path).Reviews; len(reviews) != 2 {
			t.Errorf("the thread has %d reviews", len(reviews))
		}
	})
}

func TestAnExpiredTurnPassesOnAndCannotSubmit(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		path, ada, bob := r.open(), r.Reviewer("ada"), r.Reviewer("bob")
		lost := "/v1/turns/" + ok[wire.Turn](r, 200, ada.Token, "POST "+path+"/claim", `{"lease_seconds": 1}`).ID
		stolen := bob.Take()
		r.refuses([]refusal{
			{ada.Token, "POST " + lost + "/submit", approval, 409, thread.TurnLost, ""},
			{ada.Token, "POST " + lost + "/heartbeat", nil, 409, thread.TurnLost, ""},
			{ada.Token, "POST " + lost + "/release", `{"retry_after_seconds": 60}`, 409, thread.TurnLost, ""},
			{ada.Token, "GET " + lost + "/diff", nil, 409, thread.TurnLost, ""},
		}...)
		if got := bob.Finish(stolen, testbed.Approve()); len(got.Reviews) != 1 {
			t.Errorf("the reviews are %+v", got.Reviews)
		}
	})
}

func TestASpentQuotaPausesTheHarnessEverywhere(t *testing.T) {
	r := start(t, testbed.Options{})
	first, second, ada, bob := r.open(), r.open(), r.Reviewer("ada"), r.Reviewer("bob")
	ok[any](r, 204, ada.Token, "POST "+r.claim(ada, first)+"/release", `{"reason": "quota", "retry_after_seconds": 3600}`)
	ok[any](r, 204, ada.Token, "POST /v1/turns/next", nil)
	r.refuses(refusal{ada.Token, "POST " + second + "/claim", nil, 409, thread.BackingOff, "paused"})
	ok[any](r, 204, bob.Token, "POST "+r.claim(bob, first)+"/release", `{"reason": "quota", "retry_after_seconds": 1}`)
	if turn := bob.Take(); threadPath(turn.Thread.ID) != first {
		t.Errorf("after its pause bob got %s, not the oldest thread", turn.Thread.ID)
	}
}

// awaitPoll waits until a harness's first long poll has begun.
func (r rig) awaitPoll(h *testbed.Harness) {
	r.t.Helper()
	r.Eventually("the poll has begun", func() error {
		if !ok[wire.Harness](r, 200, h.Token, "GET /v1/me", nil).Connected {
			return fmt.Errorf("%s is not connected", h.Slug)
		}
		return nil
	})
}

func TestALongPollIsWokenByAnotherReplica(t *testing.T) {
	r := start(t, testbed.Options{Redis: true})
	other, ada, bob := r.Replica(), r.Reviewer("ada"), r.Reviewer("bob")
	path := r.open()
	turn := r.claim(ada, path)
	far := rig{&testbed.Bed{Server: other}, t}
	answers := make(chan answer)
	poll := func(h *testbed.Harness) {
		go func() { answers <- far.do(h.Token, "POST /v1/turns/next", `{"wait_seconds": 60}`) }()
		r.awaitPoll(h)
	}
	poll(bob)
	ok[any](r, 200, ada.Token, "POST "+turn+"/submit", approval)
	if a := <-answers; a.status != 200 {
		t.Errorf("a submit woke the poll with %d %s", a.status, a.body)
	}
	poll(r.Reviewer("eve"))
	ok[any](r, 204, admin, "DELETE /v1/harnesses/eve", nil)
	if a := <-answers; a.Code != thread.Unauthenticated {
		t.Errorf("a revocation woke the poll with %d %s", a.status, a.body)
	}
	poll(r.Reviewer("joe"))
	other.Stop()
	if a := <-answers; a.status != 204 {
		t.Errorf("a shutdown woke the poll with %d %s", a.status, a.body)
	}
}

func TestALargeTurnLeavesOldBodiesOut(t *testing.T) {
	r := start(t, testbed.Options{})
	path, ada, bob := r.open(), r.Reviewer("ada"), r.Reviewer("bob")
	long := testbed.Object()
	for i := range 40 {
		f := testbed.Bug(fmt.Sprintf("Fault %d", i), testbed.CartPath, 4)
		f.Body = fmt.Sprint(i, strings.Repeat("\"é\n", 4000))
		long.Findings = append(long.Findings, f)
	}
	r.review(ada, path, long)
	a := r.do(bob.Token, "POST "+path+"/claim", nil)
	if len(a.body) > wire.MaxTurnBytes || len(a.body) < wire.MaxTurnBytes/2 || !bytes.Contains(a.body, []byte(`"truncated":true`)) || !bytes.Contains(a.body, []byte("Fault 39")) {
		t.Errorf("got %d with %d bytes, ending %s", a.status, len(a.body), a.body[max(0, len(a.body)-100):])
	}
	for i, f := range r.thread(path).Findings {
		if f.Body != long.Findings[i].Body {
			t.Fatalf("the thread has %d bytes of %s", len(f.Body), f.ID)
		}
	}
}

func TestOldVotesLeaveATurnBeforeTheBodiesOfOpenFindings(t *testing.T) {
	r := start(t, testbed.Options{Policy: "quorum: 1\ncomments: false"})
	pull, ada := r.Open(), r.Reviewer("ada")
	raising, voting, body := testbed.Object(), testbed.Object(), strings.Repeat("It fails. ", 30)
	for i := range thread.MaxReviewFindings {
		f, vote := testbed.Bug(fmt.Sprintf("Fault %d", i), testbed.CartPath, 4), testbed.Vote(thread.FindingID(i), thread.Confirm)
		f.Body, vote.Reason = body, strings.Repeat("Still so. ", 19)
		raising.Findings, voting.Votes = append(raising.Findings, f), append(voting.Votes, vote)
	}
	for push := range 10 {
		ada.Review([]thread.Submission{raising, voting}[min(push, 1)])
		simtest.Push(t, pull, "a", fmt.Sprint(push))
		r.Wait(pull, "open/waiting")
	}
	turn := ada.Take()
	if n, votes := strings.Count(turn.Prompt, strings.TrimSpace(body)), turn.Thread.Findings[0].Votes; n != thread.MaxReviewFindings || len(votes) != 1 || !turn.Truncated {
		t.Errorf("the prompt has %d bodies, and the first finding %d votes", n, len(votes))
	}
}

func TestADiffThatGitHubWillNotGiveIsTooLarge(t *testing.T) {
	r := start(t, testbed.Options{})
	path, ada := r.open(), r.Reviewer("ada")
	turn := r.claim(ada, path)
	r.Sim.Fail(githubsim.Fault{Path: "**/compare/*", Status: 406, Times: githubsim.Always})
	r.refuses(refusal{ada.Token, "GET " + turn + "/diff", nil, 413, thread.TooLarge, "repo.git"})
}
