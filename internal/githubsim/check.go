package githubsim

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const maxRunsPerName = 1000

// CheckRun is a check run at one moment.
type CheckRun struct {
	ID          int64      `json:"id"`
	Name        string     `json:"name"`
	HeadSHA     string     `json:"head_sha"`
	ExternalID  string     `json:"external_id"`
	HTMLURL     string     `json:"html_url"`
	DetailsURL  string     `json:"details_url"`
	Status      string     `json:"status"`
	Conclusion  string     `json:"conclusion"`
	StartedAt   time.Time  `json:"started_at"`
	CompletedAt *time.Time `json:"completed_at"`
	Output      Output     `json:"output"`
	Suite       suite      `json:"check_suite"`
	App         AppRef     `json:"app"`
	Pulls       []PullRef  `json:"pull_requests"` // as in GitHub's payloads: none from forks

	RepositoryID int64     `json:"-"`
	OpenPulls    []PullRef `json:"-"` // all that were open with this head at the time of the write
}

// Output is a check run's text.
type Output struct {
	Title            string `json:"title"`
	Summary          string `json:"summary"`
	Text             string `json:"text"`
	AnnotationsCount int    `json:"annotations_count"` // always 0
}

// PullRef names a pull request and where it stood.
type PullRef struct {
	Number int  `json:"number"`
	Head   Tip  `json:"head"`
	Base   Tip  `json:"base"`
	Draft  bool `json:"-"`
	Fork   bool `json:"-"`
}

// Tip is a branch and its commit.
type Tip struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
}

type suite struct {
	ID      int64     `json:"id"`
	HeadSHA string    `json:"head_sha"`
	App     AppRef    `json:"app"`
	Pulls   []PullRef `json:"pull_requests"`
}

// State is the conclusion of a completed run, else its status; "" for the zero CheckRun.
func (r CheckRun) State() string {
	if r.Conclusion != "" {
		return r.Conclusion
	}
	return r.Status
}

// Passes reports whether the run satisfies a required check, as neutral and skipped also do.
func (r CheckRun) Passes() bool {
	return r.Conclusion == "success" || r.Conclusion == "neutral" || r.Conclusion == "skipped"
}

// MarshalJSON sends the conclusion of an unfinished run as null.
func (r CheckRun) MarshalJSON() ([]byte, error) {
	type plain CheckRun
	return json.Marshal(struct {
		plain
		Conclusion *string `json:"conclusion"`
	}{plain(r), orNull(r.Conclusion)})
}

type commitChecks struct {
	runs     []*CheckRun // every App's, oldest first
	history  []CheckRun  // the App's own, after each write
	statuses []commitStatus
	changed  chan struct{} // closed at the next write, if anyone waits
}

func (r *repo) checksOn(sha string) *commitChecks {
	if r.checks[sha] == nil {
		r.checks[sha] = &commitChecks{}
	}
	return r.checks[sha]
}

func (s *Sim) addRun(r *repo, run *CheckRun) {
	checks := r.checksOn(run.HeadSHA)
	run.ID, run.RepositoryID = s.nextID(), r.id
	run.HTMLURL = fmt.Sprintf("%s/runs/%d", r.htmlURL(), run.ID)
	run.Suite = suite{ID: run.ID, HeadSHA: run.HeadSHA, App: run.App}
	if sibling, _ := find(checks.runs, func(other *CheckRun) bool { return other.App == run.App }); sibling != nil {
		run.Suite.ID = sibling.Suite.ID
	}
	if same := filter(checks.runs, run.sameCheck); len(same) >= maxRunsPerName {
		checks.runs = slices.DeleteFunc(checks.runs, func(other *CheckRun) bool { return other == same[0] })
		delete(r.runs, same[0].ID)
	}
	r.runs[run.ID], checks.runs = run, append(checks.runs, run)
	r.linkPulls(run)
}

func (r CheckRun) sameCheck(other *CheckRun) bool { return other.Name == r.Name && other.App == r.App }

func (r *repo) linkPulls(run *CheckRun) {
	at := r.commits[run.HeadSHA]
	run.OpenPulls = mapped(filter(r.pullsWith[at], func(p *pull) bool { return p.open() && p.head == at }), func(p *pull) PullRef {
		return PullRef{p.number, Tip{p.headRef, p.head.sha}, Tip{p.baseRef, p.base.sha}, p.draft, p.headRepo != r}
	})
	run.Pulls = filter(run.OpenPulls, func(p PullRef) bool { return !p.Fork })
	run.Suite.Pulls = run.Pulls
}

// ownRun is the App's newest run on a commit, or nil.
func (s *Sim) ownRun(r *repo, sha string) *CheckRun {
	for _, run := range slices.Backward(r.checksOn(sha).runs) {
		if run.App.ID == s.app.ID {
			return run
		}
	}
	return nil
}

// Check is the App's newest run on a commit, which is the one that counts. It is zero if there is none.
func (h *Repo) Check(sha string) CheckRun {
	defer h.sim.lock()()
	if run := h.sim.ownRun(h.repo, sha); run != nil {
		return *run
	}
	return CheckRun{}
}

// Check is the App's newest run on the present head.
func (h *Pull) Check() CheckRun { return h.in.Check(h.Head()) }

// CheckHistory lists the App's runs on a commit as they were after each create and update, oldest first.
func (h *Repo) CheckHistory(sha string) []CheckRun {
	defer h.sim.lock()()
	return slices.Clone(h.repo.checksOn(sha).history)
}

// OnCheckRun calls observe after each create and update, before the App gets its answer. It may use the Sim, and may
// be called from several goroutines at once.
func (s *Sim) OnCheckRun(observe func(CheckRun)) {
	defer s.lock()()
	s.observers = append(s.observers, observe)
}

// WaitCheck waits until the State of Check(sha) is the given one, such as "in_progress" or "success".
func (h *Repo) WaitCheck(ctx context.Context, sha, state string) (CheckRun, error) {
	for {
		h.sim.mu.Lock()
		checks := h.repo.checksOn(sha)
		if checks.changed == nil {
			checks.changed = make(chan struct{})
		}
		changed := checks.changed
		h.sim.mu.Unlock()
		run := h.Check(sha)
		if run.State() == state {
			return run, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return run, fmt.Errorf("the check on %.7s is %q (%s), not %q: %w", sha, run.State(), run.Output.Title, state, ctx.Err())
		}
	}
}

// WaitCheck is Repo.WaitCheck for the present head.
func (h *Pull) WaitCheck(ctx context.Context, state string) (CheckRun, error) {
	return h.in.WaitCheck(ctx, h.Head(), state)
}
