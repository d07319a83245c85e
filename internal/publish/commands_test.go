package publish_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const maintainer = githubsim.Maintainer

func TestCommands(t *testing.T) {
	s := start(t, testbed.Options{})
	s.uphold(byZero, overflow)
	s.wantReaction(s.reply(maintainer, "/Conclave  DISMISS it cannot be empty"), "+1")
	s.wantIn(s.inline()[0].Body, "`maintainer` dismissed it: it cannot be empty")
	s.wantState("changes_requested/upheld", 1)

	s.wantReaction(s.say(maintainer, "/conclave review"), "+1")
	s.wantState("open/waiting", 2)

	s.wantReaction(s.say(maintainer, "/conclave override "+s.pull.Head()[:7]+" the release is today"), "+1")
	s.wantIn(simtest.WaitCheck(t, s.pull, "success").Output.Title, "Overridden by maintainer")
	s.wantPosts(1, 2, 1)

	s.say("stranger", "/conclave help")
	s.wantIn(last(s.comments()).Body, "/conclave override SHA REASON")
}

func TestRefusalsSayWhyAndChangeNothing(t *testing.T) {
	s := start(t, testbed.Options{Policy: "self_dismiss: false"})
	s.uphold(byZero)
	simtest.OK(t, s.Repo.SetRole("agent", "write"))
	simtest.OK(t, s.Repo.SetRole("triager", "triage"))
	s.Join("coder", thread.Grant{Roles: []thread.Role{thread.RoleAuthor}, Logins: []string{"agent"}})
	for i, tc := range []struct{ login, body, why string }{
		{"triager", "/conclave dismiss F1 no", "write access"},
		{"agent", "/conclave dismiss F1 no", "a harness works under your login"},
		{githubsim.Developer, "/conclave dismiss F1 no", "your own pull request"},
		{maintainer, "/conclave dismiss F1", "reason is required"},
		{maintainer, "/conclave dismiss by design", "name the findings"},
		{maintainer, "/conclave dismiss F1 no\n/conclave dismiss F9 no", "no finding"},
		{maintainer, "/conclave override 0123456 now", "the head is now " + s.pull.Head()},
		{maintainer, "/conclave override now", "7 digits"},
		{maintainer, "/conclave approve", "none of them"},
	} {
		s.wantReaction(s.say(tc.login, tc.body), "")
		s.wantPosts(1, 1, 2+i)
		s.wantIn(last(s.comments()).Body, tc.login, tc.why)
		s.wantState("changes_requested/upheld", 1)
	}
}

func TestWhatIsNoCommand(t *testing.T) {
	s := start(t, testbed.Options{})
	simtest.OK(t, s.Repo.SetRole("helper[bot]", "write"))
	s.say("helper[bot]", "/conclave review")
	quoted := s.say(maintainer, "> /conclave review\n\n```\n/conclave review\n```")
	simtest.OK(t, s.pull.EditComment(quoted.ID, "/conclave review"))
	s.Settle()
	s.wantState("open/waiting", 1)
	s.wantPosts(0, 0, 0)
}

func TestACommandReadsThePullRequestAgain(t *testing.T) {
	s := start(t, testbed.Options{})
	seen := s.pull.Head()
	s.Sim.SetMode(githubsim.Drop)
	simtest.Push(t, s.pull, testbed.CartPath, "package evil\n")
	s.Sim.SetMode(githubsim.Send)
	s.say(maintainer, "/conclave override "+seen+" looks fine")
	s.wantIn(last(s.comments()).Body, "the head is now "+s.pull.Head())
	if s.Repo.Check(seen).Passes() || s.pull.Check().Passes() {
		t.Error("a head has passed")
	}
}

func TestEachCommentCountsOnce(t *testing.T) {
	s := start(t, testbed.Options{})
	s.say(maintainer, "/conclave review")
	s.say("newcomer", "/conclave review")
	s.approve()
	simtest.OK(t, s.pull.As(maintainer).Rerun())
	s.Settle()
	simtest.OK(t, s.Repo.SetRole("newcomer", "write"))
	s.Sim.Release(s.Sim.Deliveries()...)
	s.Settle()
	s.Restart() // which sweeps
	s.Settle()
	s.wantState("open/waiting", 3)
	s.wantPosts(0, 0, 1)
}

func TestCommandsAndRepliesArriveByPolling(t *testing.T) {
	s := start(t, testbed.Options{Polling: true})
	s.uphold(byZero)
	s.reply(githubsim.Developer, "The caller checks.")
	s.a.Review(testbed.Object())
	s.say(maintainer, "/conclave dismiss F1 by design")
	if replies := s.Wait(s.pull, "resolved/consensus").Findings[0].Replies; len(replies) != 1 {
		t.Errorf("the finding has the replies %v", replies)
	}
	s.Settle()
	s.wantPosts(1, 2, 1)
}

func TestStrangersCannotSpendTheWriteQuota(t *testing.T) {
	s := start(t, testbed.Options{})
	pester := func(pull *githubsim.Pull) (answers int) {
		for i := range 5 {
			_, err := pull.As(fmt.Sprint("stranger", i)).Comment([]string{"/conclave review", "/conclave help"}[i%2])
			simtest.OK(t, err)
		}
		s.Settle()
		return len(s.ours(pull.Comments()))
	}
	total := pester(s.pull)
	if total != 3 {
		t.Errorf("answered strangers %d times on one thread", total)
	}
	s.say(maintainer, "/conclave help")
	s.wantPosts(0, 0, 4)
	began := s.Store.Now()
	for range 7 {
		total += pester(s.Open())
	}
	if total != 20 && began.Add(-time.Minute).Hour() == s.Store.Now().Hour() {
		t.Errorf("answered strangers %d times within an hour", total)
	}
}

func TestRerunIsAReviewCommand(t *testing.T) {
	s := start(t, testbed.Options{})
	s.uphold(byZero)
	simtest.OK(t, s.pull.As("stranger").Rerun())
	s.Sim.Deliver("check_suite", fmt.Appendf(nil, `{"action":"rerequested","installation":{"id":%d},"sender":{"login":"maintainer"},
		"repository":{"id":%d,"full_name":"acme/shop","default_branch":"main","private":true},"check_suite":{"head_sha":%q,"app":{"id":%d}}}`,
		s.Repo.InstallationID(), s.Repo.ID(), s.pull.Head(), s.Sim.App().ID+1))
	s.Settle()
	s.wantState("changes_requested/upheld", 1)
	s.wantIn(last(s.comments()).Body, "write access")

	simtest.OK(t, s.pull.As(maintainer).RerunAll())
	simtest.WaitCheck(t, s.pull, "in_progress")
	s.wantState("open/waiting", 2)
}

func TestRepliesAreAnsweredOnce(t *testing.T) {
	s := start(t, testbed.Options{})
	s.uphold(byZero)
	s.wantReaction(s.reply("stranger", "Me too."), "")
	secret := "ghp_" + strings.Repeat("a", 36)
	s.wantReaction(s.reply(githubsim.Developer, "It works with "+secret), "")
	if body := last(s.inline()).Body; !strings.Contains(body, "GitHub token") || strings.Contains(body, secret) {
		t.Errorf("the refusal reads:\n%s", body)
	}
	if replies := s.wantState("changes_requested/upheld", 1).Findings[0].Replies; len(replies) != 0 {
		t.Fatalf("the finding has the replies %v", replies)
	}

	s.wantReaction(s.reply(maintainer, "The caller checks."), "eyes")
	s.a.Review(testbed.Object())
	s.b.Review(testbed.Approve(testbed.Vote("F1", thread.Deny)))
	s.a.Review(testbed.Approve(testbed.Vote("F1", thread.Deny)))
	s.Settle()
	s.wantPosts(1, 4, 1)
	posts := s.inline()
	s.wantIn(posts[0].Body, "**F1 · withdrawn**")
	s.wantIn(posts[2].Body, "`alpha` has read the reply, and confirms")
	s.wantIn(posts[3].Body, "`beta`", "no longer", "I traced it.")
	s.wantReaction(s.reply(githubsim.Developer, "Thanks."), "")
}

func TestAHarnessThatRepliesBecomesAnAuthor(t *testing.T) {
	s := start(t, testbed.Options{})
	s.Join("coder", thread.Grant{Roles: []thread.Role{thread.RoleAuthor}, Logins: []string{"agent"}})
	s.uphold(byZero)
	s.wantReaction(s.reply("Agent", "The caller checks."), "eyes")
	if th := s.Wait(s.pull, ""); th.Findings[0].Replies[0].By != "coder" || len(th.Authors) != 1 {
		t.Errorf("replies %v, authors %v", th.Findings[0].Replies, th.Authors)
	}
}

func TestAReplyMayComeBeforeTheReviewIsRecorded(t *testing.T) {
	s := start(t, testbed.Options{})
	release := s.Sim.Fail(githubsim.Fault{Method: "POST", Path: "**/reviews", After: true, Hang: true})
	s.a.Review(testbed.Object(byZero))
	s.b.Review(testbed.Object())
	s.Eventually("the author has replied", func() error {
		if posted := s.inline(); len(posted) > 0 {
			_, err := s.pull.Reply(posted[0].ID, "The caller checks.")
			return err
		}
		return errors.New("there is no finding yet")
	})
	s.a.Review(testbed.Object()) // offered only for the reply
	release()
	s.Settle()
	s.wantPosts(1, 2, 1)
}

func TestObjections(t *testing.T) {
	s := start(t, testbed.Options{})
	s.uphold(byZero)
	simtest.OK(t, s.Repo.SetRole("agent", "write"))
	s.Join("coder", thread.Grant{Roles: []thread.Role{thread.RoleAuthor}, Logins: []string{"agent"}})
	object := func(login string) githubsim.Review {
		review, err := s.pull.As(login).RequestChanges("No.")
		simtest.OK(t, err)
		s.Settle()
		return review
	}
	object("stranger")
	object("agent")
	s.fix("F1")
	s.wantState("resolved/consensus", 2)

	object(maintainer)
	s.reply(maintainer, "This leaves a review that only comments.")
	s.wantState("changes_requested/objection", 2)
	simtest.WaitCheck(t, s.pull, "failure")
	_, err := s.pull.As(maintainer).Approve()
	simtest.OK(t, err)
	simtest.WaitCheck(t, s.pull, "success")

	review := object(maintainer)
	simtest.WaitCheck(t, s.pull, "failure")
	simtest.OK(t, s.pull.DismissReview(review.ID))
	simtest.WaitCheck(t, s.pull, "success")
}

func TestABotRepliesOnlyAsAHarness(t *testing.T) {
	s := start(t, testbed.Options{})
	s.Join("coder", thread.Grant{Roles: []thread.Role{thread.RoleAuthor}, Logins: []string{"coder[bot]", s.Sim.App().Login()}})
	s.uphold(byZero)
	s.wantReaction(s.reply("other[bot]", "The caller checks."), "")
	s.wantReaction(s.reply("coder[bot]", "/conclave dismiss The caller checks."), "eyes")
	s.a.Review(testbed.Object()) // its answer is the App's own reply
	s.Settle()
	if f := s.Wait(s.pull, "").Findings[0]; len(f.Replies) != 1 || f.Replies[0].By != "coder" || f.Status != "open" {
		t.Errorf("%+v", f)
	}
}

func TestAHarnessWithWriteAccessNeverRepliesAsAMaintainer(t *testing.T) {
	s := start(t, testbed.Options{Redis: true})
	s.uphold(byZero)
	s.Settle()
	far := s.Replica() // so that the replica with the deliveries may not have read the new roster
	invite, err := far.Admin.Invite(t.Context(), thread.Grant{Family: "x", Repos: []string{"other/*"}, Logins: []string{githubsim.Maintainer}})
	simtest.OK(t, err)
	_, err = far.Admin.Join(t.Context(), wire.JoinRequest{Code: invite.Code, Slug: "x"})
	simtest.OK(t, err)
	s.wantReaction(s.reply(githubsim.Maintainer, "The caller checks."), "")
	if replies := s.Wait(s.pull, "").Findings[0].Replies; len(replies) != 0 {
		t.Errorf("the replies are %+v", replies)
	}
}

func TestAnAnswerOnAFindingWithoutAConversationIsAComment(t *testing.T) {
	s := start(t, testbed.Options{})
	coder := s.Join("coder", thread.Grant{Roles: []thread.Role{thread.RoleAuthor}})
	s.uphold(offDiff)
	_, err := coder.Reply(t.Context(), testbed.ThreadID(s.pull), "F1", wire.ReplyRequest{Body: "It is right."})
	simtest.OK(t, err)
	s.Sim.Fail(githubsim.Fault{Method: "POST", Path: "**/issues/*/comments", After: true})
	s.a.Review(testbed.Object())
	s.Settle()
	s.wantPosts(1, 0, 2)
	s.wantIn(last(s.comments()).Body, "F1", "`alpha` has read the reply")
}
