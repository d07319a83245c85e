package hunt

import (
	"slices"
	"time"

	"github.com/conclave/conclave/thread"
)

// Stage is what a ledger line says has happened.
type Stage string

// The stages.
const (
	Found     Stage = "found"
	Validated Stage = "validated"
	Rejected  Stage = "rejected"
	Filed     Stage = "filed"
	Duplicate Stage = "duplicate"
	Capped    Stage = "capped"
	Held      Stage = "held"
	Fix       Stage = "fix"
	Review    Stage = "review"
	Merged    Stage = "merged"
	Error     Stage = "error"
)

// Stages lists them, in the order of a finding's way.
var Stages = []Stage{Found, Validated, Rejected, Filed, Duplicate, Capped, Held, Fix, Review, Merged, Error}

// Line is one entry of a ledger.
type Line struct {
	Stage  Stage     `json:"stage"`
	At     time.Time `json:"at"`
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	URL    string    `json:"url,omitempty"`
}

// Finding is one defect that a hunter claims, and what became of it.
type Finding struct {
	ID     string               `json:"id"`
	Hunt   string               `json:"hunt"`
	Number int                  `json:"number"`
	RepoID int64                `json:"repo_id"`
	Report thread.HuntedFinding `json:"report"` // with the validator's severity, once it has one
	Ledger []Line               `json:"ledger"`
	Work   Work                 `json:"work"`
	Resume Step                 `json:"resume,omitempty"` // where a retry of its error starts

	Validator string    `json:"validator,omitempty"`
	Grounds   string    `json:"grounds,omitempty"` // the validator's
	Security  bool      `json:"security,omitempty"`
	Unrated   bool      `json:"unrated,omitempty"` // its validator did not say whether it is a security fault
	Released  bool      `json:"released,omitempty"`
	Dismissed bool      `json:"dismissed,omitempty"` // an admin has seen to it, as of the last line
	Issue     Link      `json:"issue,omitzero"`
	LandsBy   time.Time `json:"lands_by,omitzero"` // until when an unanswered try to file it may take effect
	Fix       Proposal  `json:"fix,omitzero"`
}

// Link is an issue or a pull request.
type Link struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
}

// Proposal is a fix on its way to the default branch.
type Proposal struct {
	Base   string `json:"base"`   // the branch
	Parent string `json:"parent"` // the commit that the fixer worked on
	Fixer  string `json:"fixer,omitempty"`
	Note   string `json:"note,omitempty"`
	Commit string `json:"commit,omitempty"`
	Pull   Link   `json:"pull,omitzero"`

	Outcome  Outcome   `json:"outcome,omitempty"`
	PassedAt time.Time `json:"passed_at,omitzero"` // since when only checks have stood before the merge
	Left     bool      `json:"left,omitempty"`     // to a person, for good
	Merging  bool      `json:"merging,omitempty"`  // a merge was asked for, and not refused
}

// Stage is that of the last line.
func (f *Finding) Stage() Stage { return f.Ledger[len(f.Ledger)-1].Stage }

// Place orders findings by when they were found, and then as their hunter listed them.
func (f *Finding) Place() time.Time {
	return f.Ledger[0].At.Add(time.Duration(f.Number) * time.Microsecond)
}

// Branch is where the finding's fix is committed.
func (f *Finding) Branch() string { return "conclave/fix-" + f.ID }

// NeedsAttention reports whether the finding is an error, is held, or has a fix that failed or could not be merged.
func (f *Finding) NeedsAttention() bool {
	stage := f.Stage()
	return !f.Dismissed && (stage == Error || stage == Held || stage == Review && f.Fix.Outcome.troubled())
}

// Confidential reports whether the finding may be a security fault that no issue has disclosed. In a public
// repository that is also so until a validator has said otherwise.
func (f *Finding) Confidential(public bool) bool {
	if f.Released || slices.ContainsFunc(f.Ledger, func(line Line) bool { return line.Stage == Filed }) {
		return false
	}
	return f.Security || public && (f.Validator == "" || f.Unrated)
}

// Summary is the finding as its hunt keeps it.
func (f *Finding) Summary() Summary {
	s := Summary{Stage: f.Stage(), Step: f.Work.Step, Counted: f.Issue.URL != ""}
	if s.Step == ToFollow && f.Fix.Outcome.rests() {
		s.Step = ""
	}
	return s
}

func (f *Finding) write(line Line, now time.Time) {
	line.At, f.Dismissed = now, false
	f.Ledger = append(f.Ledger, line)
	detail := line.Reason
	if line.URL != "" {
		detail += "\n" + line.URL
	}
	f.Work.record(thread.Event{Type: thread.EventType("finding." + line.Stage), Actor: line.By, Detail: detail}, now)
}

// move writes a line, and begins the step that follows from it.
func (c *Case) move(line Line, next Step) {
	c.Finding.write(line, c.Now)
	c.begin(next)
}

func (c *Case) begin(next Step) {
	c.Finding.Work.begin(next, c.Now)
	c.summarize()
}

func (c *Case) summarize() { c.Hunt.Findings[c.Finding.Number-1] = c.Finding.Summary() }

// Fail ends the present step as an error.
func (c *Case) Fail(why string) {
	why = thread.Clip(thread.Redact(why), thread.MaxPath)
	f := c.Finding
	if f == nil {
		c.Hunt.Problem = why
		c.Hunt.Work.begin("", c.Now)
		return
	}
	if f.Resume = f.Work.Step; f.Resume == ToPropose && f.Fix.Commit == "" {
		f.Resume = ToFix // the files may be what is wrong
	}
	c.move(Line{Stage: Error, By: server, Reason: why}, "")
}

var waits = map[Step]string{
	ToHunt: "a hunter", ToValidate: "a validator", ToFix: "a fixer", ToFile: "filing, after the hunt's earlier findings",
	ToPropose: "its pull request to be opened", ToFollow: "the review of its fix",
}

// WaitsFor words what the step is waiting for; "" if there is none.
func (w *Work) WaitsFor(halt *thread.Halt) string {
	switch {
	case w.Step == "":
		return ""
	case halt != nil:
		return "the end of a halt: " + halt.Reason
	case w.Turns.Live != nil:
		return w.Turns.Live.Harness + ", which has the " + string(w.Step) + " turn"
	case w.Trouble != "":
		return w.Trouble
	}
	return waits[w.Step]
}
