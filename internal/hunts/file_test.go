package hunts_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestFindingsAreFiledInOrderUpToTheCap(t *testing.T) {
	s := newScene(t, "")
	for title, closedAs := range map[string]string{"b!": "not_planned", "C": "completed"} {
		issue, err := s.Repo.OpenIssue(title, "")
		simtest.OK(t, err)
		simtest.OK(t, s.Repo.CloseIssue(issue.Number, closedAs))
	}
	id := s.find("A", "B", "C", "No bug", "E", "F", "G")
	_, err := s.Repo.OpenIssue("Forged", "<!-- conclave finding "+id+"-1 -->\n")
	simtest.OK(t, err)
	slow := s.validator.Take(thread.KindValidate)
	if strings.Contains(slow.Prompt, "secret brief") || strings.Contains(slow.Prompt, "No bug") || slow.Finding.Title != "A" {
		t.Errorf("the validator of %s is told:\n%s", slow.Finding.Title, slow.Prompt)
	}
	for i := range 6 {
		s.validate(thread.Validation{Real: new(i != 2), Reason: "I traced it."})
	}
	s.Settle()
	expect(t, "issues before the first is validated", len(s.Repo.Issues()), 3)
	s.submit(s.validator, slow, confirmed)

	h := s.awaitHunt(id, "done")
	var stages []string
	for _, f := range s.findings(id) {
		stages = append(stages, f.Stage)
	}
	expect(t, "the stages", strings.Join(stages, " "), "filed duplicate filed rejected filed filed capped")
	expect(t, "the count", h.Stages["filed"], 4)
	_, ours, _ := strings.Cut(s.issueTitles(), "Forged|")
	expect(t, "the issues", ours, "A|C|E|F")
	for _, words := range []string{"major", "/blob/" + h.HeadSHA + "/cart.go#L4", "Average(nil) panics.", "`hal`", "`val`", "I traced it."} {
		if body := *s.Repo.Issues()[3].Body; !strings.Contains(body, words) {
			t.Errorf("the issue lacks %q:\n%s", words, body)
		}
	}
	s.start()
	told := s.hunter.Take(thread.KindHunt).Prompt
	if !strings.Contains(told, "(filed) A\n") || !strings.Contains(told, "(rejected) No bug") || strings.Contains(told, ") G") {
		t.Errorf("the next hunter is told:\n%s", told)
	}
}

func TestAFailedListingFilesNothing(t *testing.T) {
	s := newScene(t, "")
	mend := s.Sim.Fail(githubsim.Fault{Method: "GET", Path: "/repos/*/*/issues", Times: 1000})
	id := s.find("Bug") + "-1"
	s.validate(confirmed)
	s.await(id, "validated", "list the issues")
	expect(t, "the issues", s.issueTitles(), "")
	mend()
	s.await(id, "filed", "")
}

func TestAnErrorIsRetriedByAnAdmin(t *testing.T) {
	s := newScene(t, "")
	s.Sim.Fail(githubsim.Fault{Method: "POST", Path: "/repos/*/*/issues", Status: 410, Message: "Issues are disabled for this repo"})
	hunt := s.find("First", "Second")
	id := hunt + "-1"
	s.validate(confirmed)
	s.validate(confirmed)
	s.await(id, "error", "Issues are disabled")
	s.await(hunt+"-2", "filed", "")
	needy, err := client.Collect(s.Admin.Findings(t.Context(), wire.FindingQuery{Attention: true}), 0)
	if err != nil || len(needy) != 1 || needy[0].ID != id {
		t.Errorf("needing attention: %v, %v", needy, err)
	}
	expect(t, "a harness's retry", refusal(s.validator.RetryFinding(t.Context(), id)), thread.Forbidden)
	expect(t, "releasing an error", refusal(s.Admin.ReleaseFinding(t.Context(), id)), thread.NotOpen)
	expect(t, "the retry", refusal(s.Admin.RetryFinding(t.Context(), id)), "")
	expect(t, "the trail", trail(s.await(id, "filed", "")), "found validated error validated filed")
	expect(t, "a second retry", refusal(s.Admin.RetryFinding(t.Context(), id)), thread.NotOpen)
}

func TestASecurityFaultStaysOutOfAPublicRepositoryUntilReleased(t *testing.T) {
	s := newScene(t, merging)
	id := s.find("Injection") + "-1"
	s.Sim.SetMode(githubsim.Drop) // so that the server's record still says private
	simtest.OK(t, s.Repo.Publicize())
	s.validate(thread.Validation{Real: new(true), Security: new(true), Reason: "I traced it."})
	s.await(id, "held", "")
	again := s.find("injection!") + "-1"
	s.validate(confirmed)
	s.await(again, "held", "")
	s.Settle()
	expect(t, "writes to GitHub", s.Sim.Counts().Writes, 0)
	turn, err := s.fixer.Next(t.Context(), wire.NextRequest{Kinds: []thread.Kind{thread.KindFix}})
	if turn != nil || err != nil {
		t.Errorf("a fixer got %v, %v", turn, err)
	}
	expect(t, "a harness's release", refusal(s.hunter.ReleaseFinding(t.Context(), id)), thread.Forbidden)
	expect(t, "the release", refusal(s.Admin.ReleaseFinding(t.Context(), id)), "")
	s.await(id, "filed", "a fixer")
	expect(t, "the issues", s.issueTitles(), "Injection")
}

func TestAHaltStopsEveryStep(t *testing.T) {
	s := newScene(t, "")
	id := s.find("First", "Second", "Third")
	second := make(chan *thread.Halt, 1)
	s.Sim.Fail(githubsim.Fault{Method: "GET", Path: "/repos/*/*/issues", Do: func() {
		halt, err := s.Admin.Halt(t.Context(), wire.HaltRequest{Reason: "an incident"})
		if second <- halt; err != nil {
			t.Error(err)
		}
	}})
	first, live := s.validator.Take(thread.KindValidate), s.validator.Take(thread.KindValidate)
	s.submit(s.validator, first, confirmed)
	halt := <-second
	s.await(id+"-1", "validated", "an incident")
	s.Settle()
	expect(t, "the issues", s.issueTitles(), "")
	expect(t, "a submission", refusal(s.validator.Submit(t.Context(), live.ID, confirmed)), thread.Halted)
	expect(t, "a resent one", refusal(s.validator.Submit(t.Context(), first.ID, confirmed)), "")
	expect(t, "a claim", refusal(s.validator.Claim(t.Context(), id+"-3", wire.ClaimRequest{})), thread.Halted)
	expect(t, "a new hunt", refusal(s.Admin.StartHunt(t.Context(), wire.HuntRequest{Repo: "acme/shop", Prompt: "x"})), thread.Halted)
	simtest.OK(t, s.Admin.Resume(t.Context(), halt.ID))
	s.await(id+"-1", "filed", "")
}

func TestAnUndisclosedFaultIsReadOnlyByThoseWhoRunTheHunt(t *testing.T) {
	s := newScene(t, "")
	s.moveTo(githubsim.RepoOptions{Public: true})
	_, err := s.Repo.OpenIssue("Hole two", "")
	simtest.OK(t, err)
	boss := s.Join("boss", thread.Grant{Roles: []thread.Role{thread.RoleOrchestrator}})
	id := s.find("Hole one", "Hole two", "Plain bug")
	read := func(c *client.Client) string {
		ofHunt, err := client.Collect(c.FindingsOf(t.Context(), id), 0)
		simtest.OK(t, err)
		all, err := client.Collect(c.Findings(t.Context(), wire.FindingQuery{}), 0)
		simtest.OK(t, err)
		text, err := wire.Encode(append(ofHunt, all...))
		simtest.OK(t, err)
		return string(text)
	}
	if text := read(s.ann.Client); strings.Contains(text, "Hole") || strings.Contains(text, "cart.go") || !strings.Contains(text, `"withheld":true`) {
		t.Errorf("before any validation, a reviewer reads %s", text)
	}
	for range 2 {
		s.validate(thread.Validation{Real: new(true), Security: new(true), Reason: "Hole confirmed."})
	}
	s.validate(confirmed)
	expect(t, "held", s.awaitHunt(id, "done").Stages["held"], 1)
	if text := read(s.ann.Client); strings.Contains(text, "Hole") || strings.Contains(text, "/issues/1") || !strings.Contains(text, "About Plain bug") {
		t.Errorf("a reviewer reads %s", text)
	}
	for _, c := range []*client.Client{s.Admin, boss.Client, s.hunter.Client, s.validator.Client} {
		expect(t, "a confidant reads it", strings.Contains(read(c), "About Hole one"), true)
	}
	s.start()
	expect(t, "the next hunter is told", strings.Contains(s.hunter.Take(thread.KindHunt).Prompt, "Hole one"), false)
	expect(t, "the release", refusal(s.Admin.ReleaseFinding(t.Context(), id+"-1")), "")
	expect(t, "a reviewer reads it once released", strings.Contains(read(s.ann.Client), "About Hole one"), true)
}

func TestADismissalLastsUntilTheNextLine(t *testing.T) {
	s := newScene(t, "")
	s.Sim.Fail(githubsim.Fault{Method: "POST", Path: "/repos/*/*/issues", Status: 410, Times: 2})
	id := s.find("Bug") + "-1"
	expect(t, "too early", refusal(s.Admin.DismissFinding(t.Context(), id, "Seen.")), thread.NotOpen)
	s.validate(confirmed)
	s.await(id, "error", "")
	expect(t, "no reason", refusal(s.Admin.DismissFinding(t.Context(), id, " ")), thread.Invalid)
	expect(t, "a harness's", refusal(s.hunter.DismissFinding(t.Context(), id, "Seen.")), thread.Forbidden)
	expect(t, "an admin's", refusal(s.Admin.DismissFinding(t.Context(), id, "Seen.")), "")
	expect(t, "attention", s.await(id, "error", "dismissed: Seen.").Attention, false)
	expect(t, "the retry", refusal(s.Admin.RetryFinding(t.Context(), id)), "")
	expect(t, "attention after the next error", s.await(id, "error", "create its issue").Attention, true)
}

// The job is queued as one that has failed 14 times, which spares the test half an hour.
func TestFilingIsGivenUpWhenGitHubKeepsFailing(t *testing.T) {
	s := newScene(t, "")
	mend := s.Sim.Fail(githubsim.Fault{Method: "GET", Path: "/repos/*/*/issues", Times: githubsim.Always})
	id := s.find("Bug") + "-1"
	s.validate(confirmed)
	s.await(id, "validated", "another try to list the issues")
	s.Eventually("it is an error", func() error {
		worn := jobs.Mark(jobs.Hunts, repos.Group(s.Repo.InstallationID()), fmt.Sprint("filing/", s.Repo.ID()), s.Store.Now())
		worn.Member = strings.Replace(worn.Member, " 0 ", " 14 ", 1)
		if f := s.findings(id[:len(id)-2])[0]; f.Stage != "error" {
			return errors.Join(s.Store.Commit(t.Context(), &store.Commit{Adds: []store.Entry{worn}}), errors.New(f.WaitingFor))
		}
		return nil
	})
	s.await(id, "error", "list the issues")
	expect(t, "the issues", s.issueTitles(), "")
	mend()
	expect(t, "the retry", refusal(s.Admin.RetryFinding(t.Context(), id)), "")
	expect(t, "the trail", trail(s.await(id, "filed", "")), "found validated error validated filed")
}

func TestAnIssueThatLandsAfterOurLookIsNotRepeated(t *testing.T) {
	const issues = "/repos/*/*/issues"
	s := newScene(t, "")
	land := s.Sim.Fail(githubsim.Fault{Method: "POST", Path: issues, Late: true})
	id := s.find("Bug") + "-1"
	s.validate(confirmed)
	s.Eventually("the issue has been looked for", func() error {
		if len(s.Sim.Calls("GET", issues)) < 2 {
			return errors.New("not yet")
		}
		return nil
	})
	land()
	s.await(id, "filed", "")
	s.Settle()
	expect(t, "the issues", s.issueTitles(), "Bug")
}

func TestAFindingIsFiledInPublicOnlyIfItsValidatorRulesOutASecurityFault(t *testing.T) {
	s := newScene(t, "")
	silent := json.RawMessage(`{"real": true, "reason": "I traced it."}`)
	id := s.find("In private") + "-1"
	s.submit(s.validator, s.validator.Take(thread.KindValidate), silent)
	expect(t, "a security fault", s.await(id, "filed", "").Security, false)

	s.moveTo(githubsim.RepoOptions{Public: true})
	hunt := s.find("Injection")
	s.submit(s.validator, s.validator.Take(thread.KindValidate), silent)
	s.awaitHunt(hunt, "done")
	expect(t, "the issues", s.issueTitles(), "")
	s.await(hunt+"-1", "held", "did not say")
}
