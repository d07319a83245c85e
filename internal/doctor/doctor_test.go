package doctor_test

import (
	"crypto/rand"
	"crypto/rsa"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/doctor"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/policy"
	"github.com/conclave/conclave/internal/testbed"
)

func TestEachFaultIsFoundAndItsRemedyNamed(t *testing.T) {
	t.Parallel()
	type bed = *testbed.Bed
	type patient = *doctor.Patient
	pushPolicy := func(yaml string) func(*testing.T, bed, patient) {
		return func(t *testing.T, b bed, _ patient) {
			_, err := b.Repo.Push("main", githubsim.Write(policy.Path, yaml))
			simtest.OK(t, err)
		}
	}
	for name, c := range map[string]struct {
		redis   bool
		arrange func(*testing.T, bed, patient)
		failure string // the one check that fails, and words of its remedy
	}{
		"nothing is wrong":      {arrange: func(*testing.T, bed, patient) {}},
		"the server is stopped": {arrange: func(_ *testing.T, b bed, _ patient) { b.Stop() }},
		"a wrong clock": {failure: "clock: NTP", arrange: func(_ *testing.T, _ bed, p patient) {
			p.Now = func() time.Time { return time.Now().Add(5 * time.Minute) }
		}},
		"another App's key": {failure: "key: CONCLAVE_GITHUB_PRIVATE_KEY", arrange: func(t *testing.T, _ bed, p patient) {
			var err error
			p.Config.PrivateKey, err = rsa.GenerateKey(rand.Reader, 2048)
			simtest.OK(t, err)
		}},
		"a permission not accepted": {failure: "installations: accept", arrange: func(t *testing.T, b bed, _ patient) {
			simtest.OK(t, b.Sim.SetPermissions(b.Repo.InstallationID(), githubsim.Permissions{"metadata": "read", "contents": "read"}))
		}},
		"not installed": {failure: "installations: /installations/new", arrange: func(t *testing.T, b bed, _ patient) {
			simtest.OK(t, b.Sim.Uninstall(b.Repo.InstallationID()))
		}},
		"deliveries do not arrive": {failure: "deliveries: CONCLAVE_LISTEN", arrange: func(t *testing.T, b bed, _ patient) {
			b.Sim.SetMode(githubsim.Drop)
			simtest.Open(t, b.Repo, githubsim.PullOptions{Files: githubsim.Files{"a": "a"}})
		}},
		"a path rule needs a third family": {failure: "quorum: conclave invite", arrange: pushPolicy("paths: [{match: [auth], quorum: 3}]")},
		"a required family is absent":      {failure: "quorum: conclave invite", arrange: pushPolicy("required_reviewers: [c]")},
		"an invalid policy file":           {failure: "policy: conclave policy check", arrange: pushPolicy("qourum: 1")},
		"no token":                         {failure: "quorum: CONCLAVE_TOKEN", arrange: func(_ *testing.T, _ bed, p patient) { p.Token = "" }},
		"redis is down":                    {redis: true, failure: "store: CONCLAVE_REDIS_URL", arrange: func(_ *testing.T, b bed, _ patient) { b.Redis.Stop() }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, testbed.Options{Redis: c.redis})
			b.Reviewer("a")
			b.Reviewer("b")
			b.Open()
			p := patientOf(b)
			b.Settle() // or the delivery about the check run could be the latest
			c.arrange(t, b, &p)
			simtest.Flush(t, b.Sim)
			results, err := doctor.Examine(t.Context(), p)
			simtest.OK(t, err)
			failures := slices.DeleteFunc(slices.Clone(results), func(r doctor.Result) bool { return r.Level != doctor.Failure })
			check, remedy, fails := strings.Cut(c.failure, ": ")
			if fails != (len(failures) > 0) || fails && (len(failures) != 1 || failures[0].Check != check || !strings.Contains(failures[0].Remedy, remedy)) {
				t.Errorf("%+v", results)
			}
			if last := results[len(results)-1]; !fails && last.Check != "quorum" {
				t.Errorf("it stopped at %+v", last)
			}
		})
	}
}

func patientOf(b *testbed.Bed) doctor.Patient {
	return doctor.Patient{Config: b.Config(), URL: b.URL, Token: testbed.AdminToken, Now: time.Now}
}

func TestAnAppThatLacksPermissionsAndEventsIsToldWhich(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	sim := simtest.StartWith(t, githubsim.Options{App: githubsim.App{Permissions: githubsim.Permissions{"checks": "read"}, Events: []string{"check_run"}}})
	p := patientOf(b)
	p.Config.GitHubURL, p.Config.AppID, p.Config.PrivateKey = sim.URL(), sim.App().ID, sim.App().Key
	results, err := doctor.Examine(t.Context(), p)
	simtest.OK(t, err)
	for check, words := range map[string]string{"permissions": "checks: write", "events": "pull_request", "deliveries": "no webhook"} {
		if !slices.ContainsFunc(results, func(r doctor.Result) bool {
			return r.Check == check && r.Level == doctor.Failure && strings.Contains(r.Detail, words)
		}) {
			t.Errorf("no failure of %s says %q: %+v", check, words, results)
		}
	}
}
