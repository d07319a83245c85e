package githubsim_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-github/v66/github"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

const owner, name = "acme", "shop"

// fixture is one open pull request that adds a.go, and real clients for the App and its installation.
type fixture struct {
	*testing.T
	sim      *githubsim.Sim
	repo     *githubsim.Repo
	pull     *githubsim.Pull
	app, api *github.Client
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, sim: simtest.Start(t)}
	f.repo = simtest.Repo(t, f.sim, owner+"/"+name)
	f.pull = simtest.Open(t, f.repo, githubsim.PullOptions{Files: githubsim.Files{"a.go": "one\ntwo\n"}})
	apps, err := ghinstallation.NewAppsTransport(&http.Transport{}, f.sim.App().ID, f.sim.App().PEM())
	f.ok(err)
	apps.BaseURL = f.sim.URL() + "/api/v3"
	f.app, f.api = f.client(apps), f.client(ghinstallation.NewFromAppsTransport(apps, f.repo.InstallationID()))
	return f
}

func (f *fixture) client(transport http.RoundTripper) *github.Client {
	return must(github.NewClient(&http.Client{Transport: transport}).WithEnterpriseURLs(f.sim.URL(), f.sim.URL()))
}

func (f *fixture) ok(err error) {
	f.Helper()
	simtest.OK(f, err)
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) check(opts github.CreateCheckRunOptions) (*github.CheckRun, *github.Response, error) {
	opts.Name, opts.HeadSHA = "conclave", f.pull.Head()
	return f.api.Checks.CreateCheckRun(f.Context(), owner, name, opts)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func got[T any](v T, _ *github.Response, err error) T { return must(v, err) }

func status[T any](_ T, resp *github.Response, err error) int {
	if minting, ok := errors.AsType[*ghinstallation.HTTPError](err); ok {
		return minting.Response.StatusCode
	}
	if resp == nil {
		return 0
	}
	return resp.StatusCode
}
