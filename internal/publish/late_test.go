package publish_test

import (
	"fmt"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/testbed"
)

func (s *scene) awaitLook(path string) {
	s.Eventually("the post has been looked for", func() error {
		if len(s.Sim.Calls("GET", path)) == 0 {
			return fmt.Errorf("the calls are %v", s.Sim.Calls("", path))
		}
		return nil
	})
}

func TestAPostThatLandsAfterOurLookIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{"review": "**/pulls/1/reviews", "summary": "**/issues/1/comments"} {
		t.Run(name, func(t *testing.T) {
			s := start(t, testbed.Options{})
			s.Settle()
			s.Sim.ResetCalls()
			land := s.Sim.Fail(githubsim.Fault{Method: "POST", Path: path, Late: true})
			s.a.Review(testbed.Object(byZero))
			s.b.Review(testbed.Object())
			s.awaitLook(path)
			land()
			s.Settle()
			s.wantPosts(1, 1, 1)
		})
	}
}

func TestAPostThatNeverLandsIsRepeatedInTheEnd(t *testing.T) {
	const path = "**/issues/1/comments"
	s := start(t, testbed.Options{})
	s.Sim.Fail(githubsim.Fault{Method: "POST", Path: path, Status: githubsim.Disconnect})
	s.a.Review(testbed.Object(byZero))
	s.b.Review(testbed.Object())
	s.awaitLook(path)
	s.wantPosts(1, 1, 0)
	simtest.OK(t, publish.EndStraggle(t.Context(), s.Store, testbed.ThreadID(s.pull), "summary"))
	s.Settle()
	s.wantPosts(1, 1, 1)
}
