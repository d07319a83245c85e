// Package simtest starts a githubsim for a test and stops it afterwards. Set-up that fails, fails the test. When the
// sample data is at hand, so does any REST request that GitHub's own API description does not allow.
package simtest

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"sync"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/samples"
)

// patience is generous because test machines are busy.
const patience = time.Minute

var sharedKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// Start serves a GitHub with the default App. Benchmarks are not slowed by validation.
func Start(tb testing.TB) *githubsim.Sim {
	tb.Helper()
	return StartWith(tb, githubsim.Options{})
}

// StartWith is Start with options. A Middleware of the caller's replaces validation.
func StartWith(tb testing.TB, opts githubsim.Options) *githubsim.Sim {
	tb.Helper()
	var err error
	if opts.App.Key == nil {
		opts.App.Key, err = sharedKey()
		OK(tb, err)
	}
	if _, benchmark := tb.(*testing.B); !benchmark && opts.Middleware == nil && samples.Dir() != "" {
		opts.Middleware = validating(tb)
	}
	sim, err := githubsim.Start(opts)
	OK(tb, err)
	tb.Cleanup(func() { OK(tb, sim.Close()) })
	return sim
}

// OK fails the test on an error: simtest.OK(t, pull.Close()).
func OK(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Repo creates a private repository, such as "acme/shop", that the App is installed on.
func Repo(tb testing.TB, sim *githubsim.Sim, name string) *githubsim.Repo {
	tb.Helper()
	repo, err := sim.CreateRepo(githubsim.RepoOptions{Name: name})
	OK(tb, err)
	return repo
}

// Open opens a pull request.
func Open(tb testing.TB, repo *githubsim.Repo, opts githubsim.PullOptions) *githubsim.Pull {
	tb.Helper()
	pull, err := repo.OpenPull(opts)
	OK(tb, err)
	return pull
}

// Push commits one file to a pull request and returns the new head.
func Push(tb testing.TB, pull *githubsim.Pull, path, content string) string {
	tb.Helper()
	sha, err := pull.Push(githubsim.Write(path, content))
	OK(tb, err)
	return sha
}

// Flush waits until the deliveries that are not held have been answered.
func Flush(tb testing.TB, sim *githubsim.Sim) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	defer cancel()
	OK(tb, sim.Flush(ctx))
}

// WaitCheck waits until the check on the pull request's head is in a state such as "in_progress" or "success".
func WaitCheck(tb testing.TB, pull *githubsim.Pull, state string) githubsim.CheckRun {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	defer cancel()
	run, err := pull.WaitCheck(ctx, state)
	OK(tb, err)
	return run
}
