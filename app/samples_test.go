package app_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	gh "github.com/google/go-github/v66/github"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/samples"
	"github.com/conclave/conclave/internal/testbed"
)

func deliverSample(t *testing.T, b *testbed.Bed, path string) int {
	t.Helper()
	body, err := os.ReadFile(path)
	simtest.OK(t, err)
	b.Sim.Deliver(filepath.Base(filepath.Dir(path)), body)
	simtest.Flush(t, b.Sim)
	all := b.Sim.Deliveries()
	return all[slices.IndexFunc(all, func(d githubsim.Delivery) bool { return slices.Equal(d.Body, body) })].Status
}

func TestEveryRealPayloadIsAccepted(t *testing.T) {
	t.Parallel()
	paths := samples.Glob(t, "webhooks/*/*.json")
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		for _, path := range paths {
			if status := deliverSample(t, b, path); status != http.StatusAccepted && status != http.StatusNoContent {
				t.Errorf("%s: %d", path, status)
			}
		}
	})
}

func TestRealPayloadsGoAllTheWayToGreen(t *testing.T) {
	t.Parallel()
	for _, path := range slices.Concat(samples.Glob(t, "webhooks/pull_request/opened*"), samples.Glob(t, "webhooks/pull_request/synchronize*")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			var event gh.PullRequestEvent
			simtest.OK(t, json.Unmarshal(samples.Read(t, "webhooks/pull_request/"+filepath.Base(path)), &event))
			testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
				r, pr := event.GetRepo(), event.GetPullRequest()
				repo, err := b.Sim.CreateRepo(githubsim.RepoOptions{
					Name: r.GetFullName(), ID: r.GetID(), InstallationID: event.GetInstallation().GetID(), DefaultBranch: r.GetDefaultBranch(), Public: true,
				})
				simtest.OK(t, err)
				pull, err := repo.PutSynthetic(githubsim.SyntheticPull{
					Number: pr.GetNumber(), HeadSHA: pr.GetHead().GetSHA(), BaseSHA: pr.GetBase().GetSHA(), Base: pr.GetBase().GetRef(),
					Labels: []string{pr.Labels[0].GetName()}, UpdatedAt: pr.GetUpdatedAt().Time,
				})
				simtest.OK(t, err)
				if status := deliverSample(t, b, path); status != http.StatusAccepted {
					t.Fatalf("answered %d", status)
				}
				reviewers(b).approve(t, b, pull)
				simtest.WaitCheck(t, pull, "success")
			})
		})
	}
}
