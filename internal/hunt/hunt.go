// Package hunt holds the rules of a hunt: its settings and staff, what its turns may submit, and how a finding moves
// through its ledger to an issue, a fix and a merge.
//
// It is pure: no I/O and no clock. A refusal is a *thread.Refusal and has changed nothing. The JSON tags are the
// stored format.
package hunt

import (
	"slices"
	"strconv"
	"time"

	"github.com/conclave/conclave/thread"
)

// Cap is how many of a hunt's findings may be filed or turn out to be duplicates.
const Cap = 5

// server signs the ledger lines that no harness or person caused.
const server = "conclave"

// Step is what has to happen next. The first three are turns, and the rest the server's own work.
type Step string

// The steps. A hunt or finding with none has ended.
const (
	ToHunt     = Step(thread.KindHunt)
	ToValidate = Step(thread.KindValidate)
	ToFix      = Step(thread.KindFix)

	ToFile    Step = "file"
	ToPropose Step = "propose"
	ToFollow  Step = "follow"
)

// IsTurn reports whether a harness does the step.
func (s Step) IsTurn() bool { return s == ToHunt || s == ToValidate || s == ToFix }

// Work is the next step of a hunt or a finding.
type Work struct {
	Step    Step         `json:"step,omitempty"`
	Since   time.Time    `json:"since"`
	Turns   thread.Turns `json:"turns,omitzero"`
	Trouble string       `json:"trouble,omitempty"` // what holds it up, if that is out of the ordinary

	// Events are what has happened since it was loaded, to be recorded with it.
	Events []thread.Event `json:"-"`
}

func (w *Work) begin(step Step, now time.Time) {
	*w = Work{Step: step, Since: now, Events: w.Events}
}

func (w *Work) record(e thread.Event, now time.Time) {
	e.At = now
	w.Events = append(w.Events, e)
}

// Hunt is one search of a repository, and a summary of each finding, by which their order and the cap are kept.
type Hunt struct {
	ID        string    `json:"id"`
	RepoID    int64     `json:"repo_id"`
	Prompt    string    `json:"prompt"`
	HeadSHA   string    `json:"head_sha"`
	Terms     Terms     `json:"terms"`
	StartedBy string    `json:"started_by"`
	StartedAt time.Time `json:"started_at"`
	ActiveAt  time.Time `json:"active_at"` // when a turn last submitted
	Hunter    string    `json:"hunter,omitempty"`
	Problem   string    `json:"problem,omitempty"` // why nobody hunted
	Findings  []Summary `json:"findings,omitempty"`
	Work      Work      `json:"work"`
}

// Summary is where one finding stands.
type Summary struct {
	Stage   Stage `json:"stage"`
	Step    Step  `json:"step,omitempty"` // none while it rests
	Counted bool  `json:"counted,omitempty"`
}

// State is where a hunt stands.
type State string

// The states. A hunt that is done works again if an admin retries or releases a finding.
const (
	Hunting State = "hunting"
	Working State = "working"
	Done    State = "done"
	Failed  State = "error"
)

// State is derived, never set.
func (h *Hunt) State() State {
	switch {
	case h.Work.Step == ToHunt:
		return Hunting
	case h.Problem != "":
		return Failed
	case slices.ContainsFunc(h.Findings, func(s Summary) bool { return s.Step != "" }):
		return Working
	}
	return Done
}

// FindingID names a hunt's finding. They count from 1.
func (h *Hunt) FindingID(number int) string { return h.ID + "-" + strconv.Itoa(number) }

// NextToFile is the finding that can be filed now, or "". None passes an earlier one that may yet be filed.
func (h *Hunt) NextToFile() string {
	i := slices.IndexFunc(h.Findings, func(s Summary) bool { return s.Step == ToValidate || s.Step == ToFile })
	if i < 0 || h.Findings[i].Step != ToFile {
		return ""
	}
	return h.FindingID(i + 1)
}

func (h *Hunt) capped() bool {
	counted := 0
	for _, s := range h.Findings {
		if s.Counted {
			counted++
		}
	}
	return counted >= Cap
}

// Case is a hunt, or one of its findings, with all that the rules need to know of it at one moment.
type Case struct {
	Hunt    *Hunt
	Finding *Finding // nil for the hunt itself
	Repo    string   // the repository's present name
	Gone    bool     // the App has lost the repository
	Roster  *thread.Roster
	Now     time.Time
}

// Work is that of the finding, if there is one, and else of the hunt.
func (c *Case) Work() *Work {
	if c.Finding != nil {
		return &c.Finding.Work
	}
	return &c.Hunt.Work
}

// Halt is the halt in force on the repository, or nil.
func (c *Case) Halt() *thread.Halt { return c.Roster.HaltOn(c.Hunt.RepoID, c.Repo) }

// CheckRunning refuses work on a halted repository.
func (c *Case) CheckRunning() error { return c.Roster.CheckRunning(c.Hunt.RepoID, c.Repo) }

// Start begins a hunt that has its id, repository, prompt, commit, terms and starter filled in.
func (c *Case) Start() error {
	if err := c.CheckRunning(); err != nil {
		return err
	}
	if err := c.checkStaff(); err != nil {
		return err
	}
	h := c.Hunt
	h.StartedAt, h.ActiveAt = c.Now, c.Now
	h.Work.begin(ToHunt, c.Now)
	h.Work.record(thread.Event{Type: "hunt.started", Actor: h.StartedBy, HeadSHA: h.HeadSHA, Detail: h.Terms.String() + "\n" + h.Prompt}, c.Now)
	return nil
}
