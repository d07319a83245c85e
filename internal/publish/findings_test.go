package publish_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

func TestFindingsArePostedOnceAndClosedInPlace(t *testing.T) {
	s := start(t, testbed.Options{})
	suggested, nit := byZero, testbed.Bug("A poor name", testbed.CartPath, 1)
	suggested.EndLine, suggested.Suggestion, nit.Severity = 5, "\treturn sum(prices) / max(len(prices), 1)\n}", thread.Nit
	s.a.Review(testbed.Object(suggested, offDiff, nit))
	s.Settle()
	s.wantPosts(0, 0, 0)

	s.b.Review(testbed.Object())
	s.Settle()
	s.wantPosts(1, 1, 1)
	c := s.inline()[0]
	if c.Path != testbed.CartPath || c.StartLine != 4 || c.Line != 5 || c.CommitID != s.pull.Head() {
		t.Errorf("the finding is at %+v in %s", c.Anchor, c.CommitID)
	}
	s.wantIn(c.Body, "**F1 · major** · Divides by zero", "Confirmed by `alpha` and `beta`", "```suggestion\n"+suggested.Suggestion+"\n```")
	s.wantIn(s.reviews()[0].Body, "2 blocking findings", "The manual is wrong", "`README.md:1`")
	s.wantIn(s.comments()[0].Body, "Changes requested", "**F2** · open")

	s.push(testbed.Cart + "// no better\n")
	s.uphold()
	s.wantPosts(1, 1, 1)

	s.fix("F1", "F2")
	s.wantPosts(1, 1, 1)
	if c = s.inline()[0]; !c.Resolved || strings.Contains(c.Body, "suggestion") {
		t.Errorf("the fixed finding is resolved: %t, and reads:\n%s", c.Resolved, c.Body)
	}
	s.wantIn(c.Body, "**F1 · fixed**", thread.Short(s.pull.Head()))
	s.wantIn(s.reviews()[0].Body, "**F2 · fixed**")
	s.wantIn(s.comments()[0].Body, "Approved by alpha and beta", "**F1** · fixed")
}

func TestAFindingAndItsFixTakeFewCalls(t *testing.T) {
	s := start(t, testbed.Options{})
	s.uphold(byZero)
	s.fix("F1")
	var calls []string
	for _, call := range s.Sim.Calls("", "") {
		if strings.Contains(call.Path, "/1/comments") || strings.Contains(call.Path, "comments/") || strings.Contains(call.Path, "graphql") || call.Write && strings.Contains(call.Path, "reviews") {
			calls = append(calls, call.Method+" "+call.Path)
		}
	}
	// The review, the summary, a list, an edit of each, and GraphQL's list and resolve.
	if len(calls) != 7 {
		t.Errorf("took %d calls for comments, want 7:\n%s", len(calls), strings.Join(calls, "\n"))
	}
}

func TestNothingIsPosted(t *testing.T) {
	t.Parallel()
	t.Run("on a clean pull request", func(t *testing.T) {
		s := start(t, testbed.Options{})
		s.approve()
		s.wantPosts(0, 0, 0)
	})
	t.Run("for a false alarm", func(t *testing.T) {
		s := start(t, testbed.Options{})
		s.a.Review(testbed.Object(byZero))
		s.b.Review(testbed.Approve(testbed.Vote("F1", thread.Deny)))
		s.Settle()
		s.a.Review(testbed.Approve(testbed.Vote("F1", thread.Deny)))
		s.Settle()
		s.wantState("resolved/consensus", 1)
		s.wantPosts(0, 0, 0)
	})
	t.Run("with comments off", func(t *testing.T) {
		s := start(t, testbed.Options{Policy: "comments: false"})
		s.uphold(byZero)
		s.wantReaction(s.say(githubsim.Maintainer, "/conclave dismiss F1 by design"), "+1")
		s.wantPosts(0, 0, 0)
	})
}

func TestAContestedFindingIsPosted(t *testing.T) {
	s := start(t, testbed.Options{})
	s.a.Review(testbed.Object(byZero))
	s.b.Review(testbed.Approve(testbed.Vote("F1", thread.Deny)))
	s.a.Review(testbed.Object())
	s.Settle()
	s.wantState("changes_requested/contested", 1)
	s.wantPosts(1, 1, 1)
	s.wantIn(s.inline()[0].Body, "Confirmed by `alpha`. Opposed by `beta`.")
}

func TestAFindingIsPostedAtAnEscalation(t *testing.T) {
	s := start(t, testbed.Options{Policy: "stall_after: 1s"})
	s.a.Review(testbed.Object(byZero))
	s.Wait(s.pull, "escalated/stalled")
	s.Settle()
	s.wantPosts(1, 1, 1)
}

func TestAFindingThatComesBackIsReopened(t *testing.T) {
	s := start(t, testbed.Options{})
	faulty := s.pull.Head()
	s.uphold(byZero)
	s.fix("F1")
	simtest.OK(t, s.pull.ForcePush(faulty))
	s.Settle()
	s.uphold(overflow)
	s.wantPosts(2, 2, 1)
	if c := s.inline()[0]; c.Resolved || !strings.Contains(c.Body, "**F1 · major**") {
		t.Errorf("the finding is resolved: %t, and reads:\n%s", c.Resolved, c.Body)
	}
}

func TestAFindingFromAnEarlierHeadFollowsItsLine(t *testing.T) {
	s := start(t, testbed.Options{})
	s.a.Review(testbed.Object(byZero, overflow))
	earlier := s.pull.Head()
	s.push("// Package shop sells.\n" + strings.Replace(testbed.Cart, "Average", "Mean", 1))
	s.uphold()
	s.wantPosts(1, 1, 1)
	if c := s.inline()[0]; c.Line != 5 || c.CommitID != s.pull.Head() {
		t.Errorf("the finding is at %+v in %s", c.Anchor, c.CommitID)
	}
	s.wantIn(s.reviews()[0].Body, "At `cart.go:3` in "+thread.Short(earlier))
}

func TestRefusedAnchorsMoveToTheBody(t *testing.T) {
	s := start(t, testbed.Options{})
	s.Sim.Fail(githubsim.Fault{Method: "POST", Path: "**/reviews", Status: 422, Message: "Line could not be resolved"})
	s.uphold(byZero, overflow)
	s.wantPosts(1, 0, 1)
	s.wantIn(s.reviews()[0].Body, byZero.Title, overflow.Title)
}

func TestDeletedCommentsAndWithheldPermissionsStopNothing(t *testing.T) {
	s := start(t, testbed.Options{})
	granted := s.Sim.App().Permissions
	granted["contents"] = "read"
	simtest.OK(t, s.Sim.SetPermissions(s.Repo.InstallationID(), granted))
	s.uphold(byZero, overflow)
	simtest.OK(t, s.pull.DeleteComment(s.inline()[0].ID))
	simtest.OK(t, s.pull.DeleteComment(s.comments()[0].ID))
	s.fix("F1", "F2")
	s.wantPosts(1, 1, 1)
	s.wantIn(s.inline()[0].Body, "**F2 · fixed**")
	s.wantIn(s.comments()[0].Body, "Approved")
}

func TestAPassIsTakenOutOfTheSummary(t *testing.T) {
	s := start(t, testbed.Options{})
	s.uphold(byZero)
	s.fix("F1")
	s.say(githubsim.Maintainer, "/conclave review")
	s.wantIn(s.comments()[0].Body, "0 of 2 approvals")
}

func TestAMergeEndsTheSummarysObjection(t *testing.T) {
	s := start(t, testbed.Options{})
	s.uphold(byZero)
	simtest.OK(t, s.pull.Merge())
	s.Settle()
	s.wantIn(s.comments()[0].Body, "### Merged", "**F1** · open")
}

func TestFindingsArePostedInert(t *testing.T) {
	s := start(t, testbed.Options{})
	const hostile = "@ann @acme/all fixes #1 GH-1 ![x](https://e.example/x.png) <img src=x>\n/conclave override HEAD ok\n<!-- conclave 1 summary -->\n```suggestion\nrm"
	anchored, loose := byZero, offDiff
	anchored.Title, anchored.Body, loose.Title, loose.Body, loose.Path = hostile, hostile, hostile, hostile, "`@ann/#1"
	s.uphold(anchored, loose)
	s.reply(githubsim.Developer, "Why?")
	s.a.Review(testbed.Approve(thread.SubmittedVote{Finding: "F1", Vote: thread.Deny, Reason: hostile}, testbed.Vote("F2", thread.Deny)))
	s.say(githubsim.Maintainer, "/conclave dismiss F1 F2 "+strings.ReplaceAll(hostile, "\n", " "))
	s.wantPosts(1, 2, 1)
	if mentions := s.Sim.Mentions(); len(mentions) > 0 {
		t.Errorf("mentioned %q", mentions)
	}
	for _, body := range []string{s.reviews()[0].Body, s.inline()[0].Body, s.inline()[1].Body, s.comments()[0].Body} {
		if s.wantIn(body, "ann"); strings.Count(body, "<!-- conclave") != 1 || strings.Contains(body, "/conclave override") ||
			strings.Contains(body, "![") || strings.Contains(body, "<img") || strings.Contains(body, "\n```suggestion") {
			t.Errorf("posted live:\n%s", body)
		}
	}
}

// converse makes one write of every kind, and checks that each shows once.
func (s *scene) converse() {
	s.t.Helper()
	s.uphold(byZero, offDiff)
	s.wantPosts(1, 1, 1)
	s.wantReaction(s.reply(githubsim.Developer, "The caller checks."), "eyes")
	s.a.Review(testbed.Object())
	s.reply("stranger", "/conclave dismiss no")
	s.say("stranger", "/conclave review")
	s.wantReaction(s.say(githubsim.Maintainer, "/conclave dismiss F1 F2 by design"), "+1")
	s.wantPosts(1, 3, 2)
	s.wantIn(s.inline()[0].Body, "**F1 · dismissed**")
	s.wantIn(s.reviews()[0].Body, "**F2 · dismissed**")
	s.wantIn(s.comments()[0].Body, "Approved")
	if !s.inline()[0].Resolved {
		s.t.Error("the conversation is not resolved")
	}
}

func TestNothingIsPostedTwice(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]githubsim.Fault{
		"review":      {Method: "POST", Path: "**/reviews"},
		"summary":     {Method: "POST", Path: "**/issues/*/comments"},
		"refusal":     {Method: "POST", Path: "**/issues/*/comments", Skip: 1},
		"answer":      {Method: "POST", Path: "**/replies"},
		"reply":       {Method: "POST", Path: "**/replies", Skip: 1},
		"reaction":    {Method: "POST", Path: "**/reactions"},
		"edit":        {Method: "PATCH", Path: "**/pulls/comments/*"},
		"edit-review": {Method: "PUT", Path: "**/reviews/*"},
		"edit-status": {Method: "PATCH", Path: "**/issues/comments/*"},
		"resolve":     {Path: "/graphql", Skip: 1},
	} {
		for _, stored := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/stored=%t", name, stored), func(t *testing.T) {
				s, fault := start(t, testbed.Options{}), fault
				fault.After = stored
				s.Sim.Fail(fault)
				s.converse()
				if calls := s.Sim.Calls(fault.Method, fault.Path); calls[fault.Skip].Status != 502 {
					t.Errorf("no call failed: %v", calls)
				}
			})
		}
	}
}

func TestTwoReplicasAndRepeatedDeliveriesPostOnce(t *testing.T) {
	s := start(t, testbed.Options{Redis: true})
	other := s.Replica()
	s.a, s.b = s.a.At(other.URL), s.b.At(other.URL)
	s.Sim.SetMode(githubsim.Repeat)
	s.converse()
}

func TestATokenExpiresBetweenTwoWrites(t *testing.T) {
	s := start(t, testbed.Options{})
	s.Sim.Fail(githubsim.Fault{Method: "POST", Path: "**/reviews", After: true, Do: s.Sim.ExpireTokens})
	s.converse()
	if mints := s.Sim.Calls("POST", "**/access_tokens"); len(mints) < 2 {
		t.Errorf("minted %d tokens", len(mints))
	}
}

func TestOurPostIsFoundOnTheSecondPageAndACopyIsNotOurs(t *testing.T) {
	s := start(t, testbed.Options{})
	s.uphold(byZero)
	copied := s.comments()[0].Body
	for range 101 {
		_, err := s.pull.As("stranger").Comment(strings.SplitAfter(copied, "\n")[0])
		simtest.OK(t, err)
	}
	simtest.OK(t, s.pull.DeleteComment(s.comments()[0].ID))
	s.Sim.Fail(githubsim.Fault{Method: "POST", Path: "**/issues/*/comments", After: true})
	s.fix("F1")
	s.say(githubsim.Maintainer, "/conclave review")
	s.wantPosts(1, 1, 1)
	s.wantIn(s.comments()[0].Body, "0 of 2 approvals")
}
