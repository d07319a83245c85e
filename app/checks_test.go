package app_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const checkRuns = "/repos/*/*/check-runs"

// pair is two reviewers of different families.
type pair [2]*testbed.Harness

func reviewers(b *testbed.Bed) pair { return pair{b.Reviewer("a"), b.Reviewer("b")} }

// approve has both approve one pull request.
func (p pair) approve(t *testing.T, b *testbed.Bed, pull *githubsim.Pull) {
	t.Helper()
	b.Wait(pull, "open/waiting")
	for _, h := range p {
		var turn *wire.Turn
		b.Eventually(h.Slug+" claims", func() (err error) {
			turn, err = h.Claim(t.Context(), testbed.ThreadID(pull), wire.ClaimRequest{})
			return err
		})
		h.Finish(turn, testbed.Approve())
	}
}

// green opens a pull request and takes it to a successful check.
func (p pair) green(t *testing.T, b *testbed.Bed) *githubsim.Pull {
	t.Helper()
	pull := b.Open()
	p.approve(t, b, pull)
	simtest.WaitCheck(t, pull, "success")
	return pull
}

func waitTitle(b *testbed.Bed, pull *githubsim.Pull, title string) (run githubsim.CheckRun) {
	b.Eventually("the check says "+title, func() error {
		if run = pull.Check(); run.Output.Title != title {
			return fmt.Errorf("it says %q", run.Output.Title)
		}
		return nil
	})
	return run
}

func wantWords(t *testing.T, run githubsim.CheckRun, words ...string) {
	t.Helper()
	body := run.Output.Summary + run.Output.Text
	for _, word := range words {
		if !strings.Contains(body, word) {
			t.Errorf("the check does not say %q:\n%s", word, body)
		}
	}
}

func wantNeverGreen(t *testing.T, b *testbed.Bed, sha string) {
	t.Helper()
	if slices.ContainsFunc(b.Repo.CheckHistory(sha), githubsim.CheckRun.Passes) {
		t.Errorf("%s was green at some time", sha)
	}
}

func TestACleanPullRequestTurnsGreenWithinItsBudgetOfCalls(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		p := reviewers(b)
		p.green(t, b) // the token and the policy are read once, not for each pull request
		b.Settle()
		b.Sim.ResetCalls()

		pull := b.Open()
		waitTitle(b, pull, "0 of 2 approvals; waiting for a first reviewer")
		for i, title := range []string{"1 of 2 approvals; waiting for a second reviewer", "Approved by a and b"} {
			turn := p[i].Take()
			if diff, err := p[i].Diff(t.Context(), turn.ID); err != nil || !strings.Contains(string(diff), "+// change 1") {
				t.Fatalf("diff %q, %v", diff, err)
			}
			p[i].Finish(turn, testbed.Approve())
			waitTitle(b, pull, title)
		}
		b.Settle()
		if run := pull.Check(); run.State() != "success" || run.DetailsURL != b.URL+"/threads/"+testbed.ThreadID(pull) {
			t.Errorf("the check is %s, with details at %s", run.State(), run.DetailsURL)
		}
		if n := b.Sim.Counts(); n.Writes != 3 || n.Billed > 7 {
			t.Errorf("%+v: %+v", n, b.Sim.Calls("", ""))
		}
	})
}

func TestTheCheckTellsWhoSaidWhatAndWhatToDo(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		p, pull := reviewers(b), b.Open()
		p[0].Review(testbed.Object(testbed.Bug("Divides by zero", testbed.CartPath, 4), testbed.Bug("Overflows", testbed.CartPath, 4)))
		p[1].Review(thread.Submission{Stance: "confirm", Verdict: "request_changes", Note: "One of two.", Votes: []thread.SubmittedVote{
			{Finding: "F2", Vote: "deny", Reason: "Prices are capped."},
		}})
		run := simtest.WaitCheck(t, pull, "failure")
		wantWords(t, run, "**a** (a) requests changes", "One of two.", "Divides by zero", "`cart.go:4`", "b confirmed it",
			"b denied it: Prices are capped.", "Push a fix for F1 and F2", "/conclave dismiss F1 REASON", "/conclave override "+pull.Head())
		wantNeverGreen(t, b, pull.Head())

		simtest.Push(t, pull, testbed.CartPath, "package shop\n")
		b.Wait(pull, "open/waiting")
		for _, h := range p {
			h.Review(testbed.Approve(testbed.Vote("F1", thread.Fixed), testbed.Vote("F2", thread.Fixed)))
		}
		simtest.WaitCheck(t, pull, "success")
		b.Settle()
		var last wire.Link
		for link, err := range b.Admin.Events(t.Context(), testbed.ThreadID(pull)) {
			simtest.OK(t, err)
			last = link
		}
		wantWords(t, pull.Check(), "b found it fixed", last.Hash)
	})
}

func TestDeliveriesOfOneSecondEndAtGitHubsHeadInAnyOrder(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		p := reviewers(b)
		b.Sim.Freeze(time.Now())
		for _, order := range [][]int{{2, 1, 0}, {1, 2, 0}, {2, 0, 1, 0}} {
			b.Sim.SetMode(githubsim.Hold)
			pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Files: githubsim.Files{"a": fmt.Sprint(order)}})
			heads := []string{pull.Head(), simtest.Push(t, pull, "a", "second"), simtest.Push(t, pull, "a", "third")}
			held := slices.DeleteFunc(b.Sim.Held(), func(d githubsim.Delivery) bool { return d.Event != "pull_request" })
			b.Sim.SetMode(githubsim.Send)
			for _, i := range order {
				b.Sim.Deliver("pull_request", held[len(held)-3+i].Body)
				b.Settle()
			}
			p.approve(t, b, pull)
			simtest.WaitCheck(t, pull, "success")
			wantNeverGreen(t, b, heads[0])
			wantNeverGreen(t, b, heads[1])
		}
	})
}

func TestARetargetTakesGreenBack(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		p := reviewers(b)
		simtest.OK(t, b.Repo.SetBranch("release", "main"))
		pull := p.green(t, b)
		simtest.OK(t, pull.Retarget("release"))
		simtest.WaitCheck(t, pull, "in_progress")
		if got := b.Wait(pull, "open/waiting"); got.Round != 2 || got.BaseRef != "release" || len(got.Approvals) != 0 {
			t.Errorf("%+v", got)
		}
		p.approve(t, b, pull)
		simtest.WaitCheck(t, pull, "success")
	})
}

func TestALostDeliveryCannotGiveAWrongGreen(t *testing.T) {
	t.Parallel()
	changes := map[string]func(*testing.T, *testbed.Bed, *githubsim.Pull){
		"a push":     func(t *testing.T, _ *testbed.Bed, pull *githubsim.Pull) { simtest.Push(t, pull, "a", "a") },
		"a retarget": func(t *testing.T, _ *testbed.Bed, pull *githubsim.Pull) { simtest.OK(t, pull.Retarget("release")) },
		"a second pull request": func(t *testing.T, b *testbed.Bed, pull *githubsim.Pull) {
			simtest.OK(t, b.Repo.SetBranch("twin", pull.Head()))
			simtest.Open(t, b.Repo, githubsim.PullOptions{Branch: "twin", Base: "release"})
		},
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, testbed.Options{})
			simtest.OK(t, b.Repo.SetBranch("release", "main"))
			p, pull := reviewers(b), b.Open()
			reviewed := pull.Head()
			p[0].Review(testbed.Approve())
			turn := p[1].Take()
			b.Settle()
			b.Sim.SetMode(githubsim.Drop)
			change(t, b, pull)
			p[1].Finish(turn, testbed.Approve())
			p[0].Take() // what was missed has been found, and is under review
			b.Settle()
			wantNeverGreen(t, b, reviewed)
		})
	}
}

func TestEveryPullRequestOnACommitMustEarnItsCheck(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		p := reviewers(b)
		simtest.OK(t, b.Repo.SetBranch("release", "main"))
		first := p.green(t, b)
		twin := func(branch string) *githubsim.Pull {
			simtest.OK(t, b.Repo.SetBranch(branch, first.Head()))
			pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Branch: branch, Base: "release"})
			simtest.WaitCheck(t, first, "in_progress")
			return pull
		}
		p.approve(t, b, twin("second"))
		simtest.WaitCheck(t, first, "success")
		simtest.OK(t, twin("third").Close())
		simtest.WaitCheck(t, first, "success")
	})
}

func TestAMergeLeavesNoCheckWaitingForAClosedTwin(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	simtest.OK(t, b.Repo.SetBranch("release", "main"))
	first := reviewers(b).green(t, b)
	simtest.OK(t, b.Repo.SetBranch("twin", first.Head()))
	twin := simtest.Open(t, b.Repo, githubsim.PullOptions{Branch: "twin", Base: "release"})
	simtest.WaitCheck(t, twin, "in_progress")
	simtest.OK(t, first.Merge())
	b.Wait(first, "closed/merged")
	simtest.OK(t, twin.Close())
	simtest.WaitCheck(t, twin, "cancelled")
}

func TestAThreadSurvivesARename(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		p, pull := reviewers(b), b.Open()
		oldURL := pull.URL()
		p[0].Review(testbed.Approve())
		simtest.OK(t, b.Repo.Rename("store"))
		p[1].Review(testbed.Approve())
		simtest.WaitCheck(t, pull, "success")
		b.Settle()
		for _, url := range []string{oldURL, pull.URL()} {
			got, err := p[0].Announce(t.Context(), url)
			if err != nil || got.ID != testbed.ThreadID(pull) || got.Repo != "acme/store" || got.PRURL != pull.URL() || got.Round != 1 {
				t.Errorf("%s: %+v, %v", url, got, err)
			}
		}
	})
}

func TestFindingsPastGitHubsByteLimitStillGetTheirCheck(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{Policy: "quorum: 1\ncomments: false"}, func(t *testing.T, b *testbed.Bed) {
		a, pull := b.Reviewer("a"), b.Open()
		review := testbed.Object()
		review.Note = strings.Repeat("語", thread.MaxBody)
		for i := range thread.MaxReviewFindings {
			bug := testbed.Bug(fmt.Sprint(i, strings.Repeat("語", 190)), testbed.CartPath, 4)
			bug.Body = strings.Repeat("語@", 1500)
			review.Findings = append(review.Findings, bug)
		}
		a.Review(review)
		wantWords(t, simtest.WaitCheck(t, pull, "failure"), "cut short or left out", "/conclave override", "Record: event")
	})
}

func TestAFailedWriteIsRetriedAndAStoredOneIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]githubsim.Fault{
		"502 before a create":      {Method: "POST", Path: checkRuns},
		"502 after a create":       {Method: "POST", Path: checkRuns, After: true},
		"no answer after a create": {Method: "POST", Path: checkRuns, After: true, Status: githubsim.Disconnect},
		"502 after an update":      {Method: "PATCH", Path: checkRuns + "/*", After: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
				b.Sim.Fail(fault)
				p, pull := reviewers(b), b.Open()
				simtest.WaitCheck(t, pull, "in_progress")
				p.approve(t, b, pull)
				last := simtest.WaitCheck(t, pull, "success")
				b.Settle()
				for _, run := range b.Repo.CheckHistory(pull.Head()) {
					if run.ID != last.ID {
						t.Errorf("there are two runs, %d and %d", run.ID, last.ID)
					}
				}
			})
		})
	}
}

func TestLeavingReviewCancelsTheCheckUnlessMerged(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	p := reviewers(b)
	pull := p.green(t, b)
	for _, step := range []struct {
		act          func() error
		state, check string
	}{
		{pull.Draft, "closed/draft", "cancelled"},
		{pull.Ready, "resolved/consensus", "success"},
		{pull.Close, "closed/closed", "cancelled"},
		{pull.Reopen, "resolved/consensus", "success"},
		{pull.Merge, "closed/merged", "success"},
	} {
		simtest.OK(t, step.act())
		b.Wait(pull, step.state)
		b.Settle()
		if got := pull.Check().State(); got != step.check {
			t.Errorf("at %s the check is %s", step.state, got)
		}
	}
}

func TestAPushCancelsTheRunThatItOvertook(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pull := b.Open()
	overtaken := simtest.WaitCheck(t, pull, "in_progress").HeadSHA
	simtest.Push(t, pull, "a", "a")
	simtest.WaitCheck(t, pull, "in_progress")
	b.Settle()
	if got := b.Repo.Check(overtaken).State(); got != "cancelled" {
		t.Errorf("the old head's check is %s", got)
	}
}

func TestAStalledReviewSaysWhyAndGoesOn(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{Policy: "stall_after: 2s", Tune: func(s *app.Settings) { s.LockTTL = "1s" }}, func(t *testing.T, b *testbed.Bed) {
		a, pull := b.Reviewer("a"), b.Open()
		a.Take() // and never comes back
		b.Eventually("the check tells of the expired turn", func() error {
			if run := pull.Check(); run.State() != "action_required" || !strings.Contains(run.Output.Summary, "a failed 1 turn") {
				return fmt.Errorf("%s: %s", run.State(), run.Output.Summary)
			}
			return nil
		})
		wantWords(t, pull.Check(), "No review has come for 2s", "conclave invite")
		wantNeverGreen(t, b, pull.Head())
		_, err := a.Claim(t.Context(), testbed.ThreadID(pull), wire.ClaimRequest{})
		simtest.OK(t, err)
	})
}

func TestAHaltHoldsGreenBackAndARevocationTakesItBack(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		p := reviewers(b)
		approved, overridden := p.green(t, b), b.Open()
		halt, err := b.Admin.Halt(t.Context(), wire.HaltRequest{Repo: "ACME/shop", Reason: "an incident"})
		simtest.OK(t, err)
		_, err = b.Admin.Override(t.Context(), testbed.ThreadID(overridden), wire.RulingRequest{HeadSHA: overridden.Head(), Reason: "urgent"})
		simtest.OK(t, err)
		wantWords(t, waitTitle(b, overridden, "Halted by an admin; passes once work is resumed"), "an incident")
		wantNeverGreen(t, b, overridden.Head())
		simtest.OK(t, b.Admin.Resume(t.Context(), halt.ID))
		wantWords(t, simtest.WaitCheck(t, overridden, "success"), "admin", "urgent")

		simtest.OK(t, b.Admin.Revoke(t.Context(), "b"))
		simtest.WaitCheck(t, approved, "in_progress")
		b.Reviewer("c").Review(testbed.Approve())
		simtest.WaitCheck(t, approved, "success")
	})
}
