package hunts_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestWhoMayStartAHunt(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	request := wire.HuntRequest{Repo: "ACME/shop", Prompt: "races"}
	expect(t, "with no staff", refusal(b.Admin.StartHunt(t.Context(), request)), thread.NotEnoughReviewers)
	s, role := staffed(t, b), []thread.Role{thread.RoleOrchestrator}
	boss, stranger := b.Join("boss", thread.Grant{Roles: role}), b.Join("stranger", thread.Grant{Roles: role, Repos: []string{"other/*"}})
	expect(t, "a hunter", refusal(s.hunter.StartHunt(t.Context(), request)), thread.Forbidden)
	expect(t, "out of scope", refusal(stranger.StartHunt(t.Context(), request)), thread.NotFound)
	expect(t, "no prompt", refusal(boss.StartHunt(t.Context(), wire.HuntRequest{Repo: "acme/shop"})), thread.Invalid)
	h, err := boss.StartHunt(t.Context(), request)
	simtest.OK(t, err)
	expect(t, "its commit", h.HeadSHA, b.Repo.Branches()["main"])
	request.Autofix = new(true)
	expect(t, "beyond the policy", refusal(boss.StartHunt(t.Context(), request)), thread.Forbidden)
	expect(t, "an admin beyond it", refusal(b.Admin.StartHunt(t.Context(), request)), "")

	s.submit(s.hunter, s.hunter.Take(thread.KindHunt), reports("Bug"))
	expect(t, "a stranger's read", refusal(stranger.Hunt(t.Context(), h.ID)), thread.NotFound)
	expect(t, "a stranger's retry", refusal(stranger.RetryFinding(t.Context(), h.ID+"-1")), thread.NotFound)
	expect(t, "a finding as a hunt", refusal(boss.Hunt(t.Context(), h.ID+"-1")), thread.NotFound)
	for c, want := range map[*client.Client][2]int{boss.Client: {2, 1}, stranger.Client: {0, 0}} {
		hunts, err := client.Collect(c.Hunts(t.Context(), ""), 0)
		simtest.OK(t, err)
		findings, err := client.Collect(c.Findings(t.Context(), wire.FindingQuery{}), 0)
		simtest.OK(t, err)
		expect(t, "hunts and findings listed", [2]int{len(hunts), len(findings)}, want)
	}
}

func TestListsPageNewestFirst(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		s := staffed(t, b)
		first := s.find(strings.Fields(strings.Repeat("Bug ", 100))...)
		s.validate(thread.Validation{Real: new(false), Reason: "Guarded."})
		s.moveTo(githubsim.RepoOptions{})
		second := s.find("Other")
		for query, want := range map[wire.FindingQuery]struct {
			size           int
			newest, oldest string
		}{
			{}:                  {101, second + "-1", first + "-1"},
			{Repo: "acme/shop"}: {100, first + "-100", first + "-1"},
			{Stage: "FOUND"}:    {100, second + "-1", first + "-2"},
			{Stage: "rejected"}: {1, first + "-1", first + "-1"},
		} {
			got, err := client.Collect(b.Admin.Findings(t.Context(), query), 0)
			if err != nil || len(got) != want.size || got[0].ID != want.newest || got[len(got)-1].ID != want.oldest {
				t.Errorf("%+v lists %d (%v); want %+v", query, len(got), err, want)
			}
		}
		expect(t, "an unknown stage", refusal(client.Collect(b.Admin.Findings(t.Context(), wire.FindingQuery{Stage: "lost"}), 0)), thread.Invalid)
	})
}

func TestARefusedSubmissionLeavesTheTurnLive(t *testing.T) {
	s := newScene(t, merging)
	id := s.find("Bug") + "-1"
	turn := s.validator.Take(thread.KindValidate)
	for _, body := range []string{`{"real":false}`, `{"real":false,"reason":" "}`, `{"reason":"x"}`, `{"real":"yes","reason":"x"}`, `{"verdict":"approve"}`} {
		expect(t, body, refusal(s.validator.Submit(t.Context(), turn.ID, json.RawMessage(body))), thread.Invalid)
	}
	s.submit(s.validator, turn, confirmed)
	expect(t, "another answer", refusal(s.validator.Submit(t.Context(), turn.ID, thread.Validation{Real: new(false), Reason: "No."})), thread.AlreadySubmitted)

	s.await(id, "filed", "")
	tip, err := s.Repo.Push("", githubsim.Write("docs/CODEOWNERS", "* @ann\n"))
	simtest.OK(t, err)
	turn = s.fixer.Take(thread.KindFix)
	expect(t, "the fix's commit", turn.HeadSHA, tip)
	for _, row := range []struct {
		fix  thread.FixSubmission
		want thread.Code
	}{
		{thread.FixSubmission{}, thread.Invalid},
		{fixOf("cart.go", testbed.Cart), thread.Invalid},
		{fixOf(".GITHUB/workflows/ci.yml", "x"), thread.PathForbidden},
		{fixOf("docs", "in place of the folder"), thread.PathForbidden},
		{fixOf("cart.go", "ghp_"+strings.Repeat("a", 36)), thread.SecretBlocked},
		{fixOf("cart.go", strings.Repeat("a large fix\n", 200_000)), ""},
	} {
		expect(t, "the refusal", refusal(s.fixer.Submit(t.Context(), turn.ID, row.fix)), row.want)
	}
	s.await(id, "fix", "")
}

func TestNothingWaitsForEver(t *testing.T) {
	t.Parallel()
	t.Run("the last validator is revoked in its turn", func(t *testing.T) {
		s := newScene(t, "")
		id := s.find("Bug") + "-1"
		s.validator.Take(thread.KindValidate)
		simtest.OK(t, s.Admin.Revoke(t.Context(), "val"))
		s.await(id, "error", "no validator")
		s.validator = s.Join("vic", thread.Grant{Roles: []thread.Role{thread.RoleValidator}})
		expect(t, "the retry", refusal(s.Admin.RetryFinding(t.Context(), id)), "")
		s.validate(confirmed)
		s.await(id, "filed", "")
	})
	t.Run("the last fixer is revoked", func(t *testing.T) {
		s := newScene(t, merging)
		id := s.find("Bug") + "-1"
		s.validate(confirmed)
		s.await(id, "filed", "a fixer")
		simtest.OK(t, s.Admin.Revoke(t.Context(), "fay"))
		s.await(id, "error", "fixer role")
	})
	t.Run("the repository is archived", func(t *testing.T) {
		s := newScene(t, "")
		id := s.find("Bug") + "-1"
		simtest.OK(t, s.Repo.Archive())
		s.await(id, "error", "archived")
	})
	t.Run("no hunter comes", func(t *testing.T) {
		s := newScene(t, "stall_after: 1s")
		expect(t, "the reason", s.awaitHunt(s.start().ID, "error").Reason, "no harness finished the hunt turn within 1s")
	})
	t.Run("a dead holder's turn is offered again", func(t *testing.T) {
		s := newScene(t, "")
		dead, err := s.hunter.Claim(t.Context(), s.start().ID, wire.ClaimRequest{LeaseSeconds: 1})
		simtest.OK(t, err)
		next := s.hunter.Take(thread.KindHunt)
		expect(t, "the late submission", refusal(s.hunter.Submit(t.Context(), dead.ID, reports("Bug"))), thread.TurnLost)
		answer, err := s.hunter.Submit(t.Context(), next.ID, reports())
		simtest.OK(t, err)
		expect(t, "a hunt that found nothing", answer.Hunt.State, "done")
	})
}

func TestTheFeedTellsOfEachStage(t *testing.T) {
	s := newScene(t, "")
	s.find("Bug")
	s.validate(confirmed)
	var told []string
	for event, err := range s.Admin.Follow(t.Context(), "0") {
		simtest.OK(t, err)
		if event.Hunt != "" && !strings.HasPrefix(string(event.Type), "turn.") {
			told = append(told, string(event.Type))
		}
		if event.Type == "hunt.done" {
			break
		}
	}
	expect(t, "the events", strings.Join(told, " "), "hunt.started finding.found hunt.working finding.validated finding.filed hunt.done")
}
