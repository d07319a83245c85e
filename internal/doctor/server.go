package doctor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	probeTimeout = 5 * time.Second
	maxPolicies  = 100 // each read costs quota
)

// store checks the store, and reads the roster. A running server is asked for both, since it holds the embedded
// store's lock.
func (e *exam) store(ctx context.Context) (harnesses []wire.Harness, known bool) {
	setting := "CONCLAVE_DATA_DIR"
	if e.Config.Store.RedisURL != "" {
		setting = "CONCLAVE_REDIS_URL"
	}
	status, err := e.readiness(ctx)
	switch {
	case err != nil:
		e.warn("server", "nothing answers at "+e.URL, "start conclave serve, or set CONCLAVE_URL to where it runs")
		if harnesses, err = e.storedHarnesses(ctx); err != nil {
			e.fail("store", err.Error(), "check "+setting)
			return nil, false
		}
		e.pass("store", "it opens, and takes commits")
		return harnesses, true
	case status != http.StatusOK:
		e.fail("store", fmt.Sprintf("%s/readyz answers %d", e.URL, status), "check "+setting+"; the server's log has the cause")
		return nil, false
	}
	e.pass("store", "the server at %s is ready", e.URL)
	c, err := client.New(e.URL, e.Token)
	if err == nil {
		harnesses, err = client.Collect(c.Harnesses(ctx, false), 0)
	}
	if err != nil {
		e.fail("quorum", "the roster cannot be read: "+err.Error(), "put the admin token in CONCLAVE_TOKEN")
	}
	return harnesses, err == nil
}

func (e *exam) readiness(ctx context.Context) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL+"/readyz", nil)
	if err != nil {
		return 0, err
	}
	response, err := (&http.Client{Timeout: probeTimeout}).Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func (e *exam) storedHarnesses(ctx context.Context) (harnesses []wire.Harness, err error) {
	s, err := e.Config.Store.Open(ctx, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, s.Close()) }()
	if err := s.Ping(ctx); err != nil {
		return nil, err
	}
	snapshot, err := roster.New(s, "").Current(ctx)
	if err != nil {
		return nil, err
	}
	for _, h := range snapshot.Harnesses {
		harnesses = append(harnesses, wire.Harness{Slug: h.Slug, Grant: h.Grant, Revoked: h.Revoked, Connected: true})
	}
	return harnesses, nil
}

func rosterOf(harnesses []wire.Harness, counts func(*wire.Harness) bool) *thread.Roster {
	r := &thread.Roster{Harnesses: map[string]*thread.Harness{}}
	for i := range harnesses {
		if h := &harnesses[i]; counts(h) {
			r.Harnesses[h.Slug] = &thread.Harness{Slug: h.Slug, Grant: h.Grant, Revoked: h.Revoked}
		}
	}
	return r
}

// quorum checks, for each repository, that its strictest rule can be met.
func (e *exam) quorum(ctx context.Context, harnesses []wire.Harness, installations []github.Installation) {
	const check = "quorum"
	joined := rosterOf(harnesses, func(*wire.Harness) bool { return true })
	ready := rosterOf(harnesses, func(h *wire.Harness) bool { return h.Connected && h.PausedUntil == nil })
	var short, idle []string
	seen := 0
	for _, in := range installations {
		listed, err := e.github.Repositories(ctx, in.ID)
		if err != nil {
			e.fail(check, err.Error(), "try again")
		}
		for _, repo := range slices.DeleteFunc(listed, func(r github.RepoInfo) bool { return r.Archived }) {
			seen++
			policy := e.policy(ctx, e.github.Repo(in.ID, repo.ID, repo.FullName), repo.FullName, seen <= maxPolicies)
			terms := policy.Terms(thread.Change{FilesCut: true})
			if gap := shortfall(joined.Families(repo.FullName, nil), terms); gap != "" {
				short = append(short, repo.FullName+" ("+gap+")")
			} else if shortfall(ready.Families(repo.FullName, nil), terms) != "" {
				idle = append(idle, repo.FullName)
			}
		}
	}
	if seen > maxPolicies {
		e.warn(check, fmt.Sprintf("past the first %d repositories, only CONCLAVE_POLICY was considered", maxPolicies), "nothing, unless their policy files ask for more")
	}
	switch {
	case len(short) > 0:
		e.fail(check, "too few reviewers have joined for "+render.List(short), "add a family with conclave invite, or lower quorum in CONCLAVE_POLICY or the repository's policy file")
	case len(idle) > 0:
		e.warn(check, "too few reviewers are connected for "+render.List(idle), "start conclave run for those that conclave harnesses shows as away")
	default:
		e.pass(check, "the roster can reach it on %d of %[1]d repositories", seen)
	}
}

func (e *exam) policy(ctx context.Context, repo github.Repo, name string, read bool) *repos.Policy {
	if !read {
		return e.Config.Policy.Alone()
	}
	policy, err := e.Config.Policy.Read(ctx, repo)
	if err != nil {
		e.fail("policy", name+": "+err.Error(), "check the App's contents permission, or try again")
		return e.Config.Policy.Alone()
	}
	if policy.Problem != "" {
		e.fail("policy", name+": "+policy.Problem, "mend .github/conclave.yml; conclave policy check tests it")
	}
	return policy
}

func shortfall(families []string, terms thread.Terms) string {
	if len(families) < terms.Quorum {
		return fmt.Sprintf("%d of %d families", len(families), terms.Quorum)
	}
	if absent := terms.RequiredBeyond(families); len(absent) > 0 {
		return "no " + strings.Join(absent, ", ")
	}
	return ""
}
