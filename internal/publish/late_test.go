package publish_test

import (
	"fmt"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/testbed"
)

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
			s.Eventually("the post has been looked for", func() error {
				if len(s.Sim.Calls("GET", path)) == 0 {
					return fmt.Errorf("the calls are %v", s.Sim.Calls("", path))
				}
				return nil
			})
			land()
			s.Settle()
			s.wantPosts(1, 1, 1)
		})
	}
}
