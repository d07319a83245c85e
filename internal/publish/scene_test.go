package publish_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// scene is one pull request, and two reviewers.
type scene struct {
	*testbed.Bed
	t    *testing.T
	pull *githubsim.Pull
	a, b *testbed.Harness
}

func start(t *testing.T, options testbed.Options) *scene {
	t.Helper()
	t.Parallel()
	bed := testbed.Start(t, options)
	return &scene{Bed: bed, t: t, a: bed.Reviewer("alpha"), b: bed.Reviewer("beta"), pull: bed.Open()}
}

var (
	byZero   = testbed.Bug("Divides by zero", testbed.CartPath, 4)
	overflow = testbed.Bug("The sum overflows", testbed.CartPath, 3)
	offDiff  = testbed.Bug("The manual is wrong", "README.md", 1)
)

// uphold has both reviewers confirm the findings, and waits for GitHub to show it.
func (s *scene) uphold(findings ...thread.SubmittedFinding) {
	s.t.Helper()
	s.a.Review(testbed.Object(findings...))
	s.b.Review(testbed.Object())
	s.Settle()
}

// approve has both reviewers approve, with the same votes.
func (s *scene) approve(votes ...thread.SubmittedVote) {
	s.t.Helper()
	s.a.Review(testbed.Approve(votes...))
	s.b.Review(testbed.Approve(votes...))
	s.Settle()
}

func (s *scene) push(content string) {
	s.t.Helper()
	simtest.Push(s.t, s.pull, testbed.CartPath, content)
	s.Wait(s.pull, "")
}

func (s *scene) fix(findings ...string) {
	s.t.Helper()
	s.push(testbed.Cart + "// mended\n")
	var votes []thread.SubmittedVote
	for _, id := range findings {
		votes = append(votes, testbed.Vote(id, thread.Fixed))
	}
	s.approve(votes...)
}

// say comments, and returns the comment as it is once the server has dealt with it.
func (s *scene) say(login, body string) githubsim.Comment {
	s.t.Helper()
	return s.settled(s.pull.As(login).Comment(body))
}

// reply is say in the conversation of the first finding.
func (s *scene) reply(login, body string) githubsim.Comment {
	s.t.Helper()
	return s.settled(s.pull.As(login).Reply(s.pull.ReviewComments()[0].ID, body))
}

func (s *scene) settled(c githubsim.Comment, err error) githubsim.Comment {
	s.t.Helper()
	simtest.OK(s.t, err)
	s.Settle()
	all := append(s.pull.Comments(), s.pull.ReviewComments()...)
	return all[slices.IndexFunc(all, func(other githubsim.Comment) bool { return other.ID == c.ID })]
}

func (s *scene) ours(comments []githubsim.Comment) []githubsim.Comment {
	return slices.DeleteFunc(comments, func(c githubsim.Comment) bool { return c.User.Login != s.Sim.App().Login() })
}

func (s *scene) comments() []githubsim.Comment { return s.ours(s.pull.Comments()) }
func (s *scene) inline() []githubsim.Comment   { return s.ours(s.pull.ReviewComments()) }

// reviews leaves out the empty ones that GitHub makes for replies.
func (s *scene) reviews() []githubsim.Review {
	return slices.DeleteFunc(s.pull.Reviews(), func(r githubsim.Review) bool { return r.User.Login != s.Sim.App().Login() || r.Body == "" })
}

func (s *scene) wantPosts(reviews, inline, comments int) {
	s.t.Helper()
	if got := [3]int{len(s.reviews()), len(s.inline()), len(s.comments())}; got != [3]int{reviews, inline, comments} {
		s.t.Fatalf("reviews, inline comments and comments: got %v, want [%d %d %d]\n%v\n%v", got, reviews, inline, comments, s.inline(), s.comments())
	}
}

func (s *scene) wantIn(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func (s *scene) wantReaction(c githubsim.Comment, want string) {
	s.t.Helper()
	got := ""
	for _, r := range c.Reactions {
		got += r.Content
	}
	if got != want {
		s.t.Errorf("%q has the reaction %q, want %q", c.Body, got, want)
	}
}

func (s *scene) wantState(state string, round int) *wire.Thread {
	s.t.Helper()
	th := s.Wait(s.pull, "")
	if got, want := fmt.Sprint(testbed.State(th), " in round ", th.Round), fmt.Sprint(state, " in round ", round); got != want {
		s.t.Fatalf("the thread is %s, want %s", got, want)
	}
	return th
}

func last[T any](all []T) T { return all[len(all)-1] }
