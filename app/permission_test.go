package app_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/testbed"
)

func TestAMissingPermissionIsTriedOnceAndWorksOnceGranted(t *testing.T) {
	t.Parallel()
	for name, polling := range map[string]bool{"webhooks": false, "polling": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.Prepare(t, testbed.Options{Polling: polling})
			grant := withhold(t, b, "checks")
			b.Restart()
			var pulls []*githubsim.Pull
			for range 3 {
				pull := b.Open()
				pulls = append(pulls, pull)
				b.Eventually("its check has been refused", func() error {
					if b.Wait(pull, "").Problem == "" {
						return errors.New("not yet")
					}
					return nil
				})
			}
			if calls := b.Sim.Calls("POST", checkRuns); len(calls) != 1 {
				t.Errorf("GitHub was asked %d times", len(calls))
			}
			grant()
			for _, pull := range pulls {
				simtest.WaitCheck(t, pull, "in_progress")
			}
		})
	}
}

func TestAGrantedPermissionResumesParkedComments(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	pull := b.Open()
	b.Settle()
	mend := b.Sim.Fail(githubsim.Fault{Method: "POST", Path: "**/reviews", Status: 403, Times: githubsim.Always})
	b.Reviewer("a").Review(testbed.Object(testbed.Bug("A finding", "", 0)))
	b.Eventually("the comments are parked", func() error {
		if stats, err := jobs.Stats(t.Context(), b.Store, jobs.Comments); err != nil || stats.Parked > 0 {
			return err
		}
		worn := jobs.Mark(jobs.Comments, repos.Group(b.Repo.InstallationID()), testbed.ThreadID(pull), b.Store.Now())
		worn.Member = strings.Replace(worn.Member, " 0 ", " 99 ", 1) // its attempts
		return errors.Join(b.Store.Commit(t.Context(), &store.Commit{Adds: []store.Entry{worn}}), errors.New("not yet"))
	})
	b.Settle()
	mend()
	simtest.OK(t, b.Sim.SetPermissions(b.Repo.InstallationID(), b.Sim.App().Permissions))
	awaitCalls(b, "POST", "**/issues/1/comments", 1)
}
