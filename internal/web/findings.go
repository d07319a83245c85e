package web

import (
	"cmp"
	"maps"
	"slices"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/thread"
)

const briefReason = 160 // in the table; the finding's own section has all of it

type findingView struct {
	*gate.Standing
	Badge            badge
	Body, Suggestion string
	Place, Commit    string
	Link             string
	Cells            []voteCell // one for each family
	Remarks          []remark
	Code             []codeLine
	NoCode           string // why there is none
	Unfolded         bool
	MayDismiss       bool
}

// column is a family that has a voice on the thread, and who has spoken for it.
type column struct {
	Family    string
	Harnesses []string
}

type voteCell struct {
	Family string
	Votes  []remark
}

// remark is a vote, a reply or a dismissal.
type remark struct {
	Badge       badge
	By          string
	Round       int
	Text, Brief string
	Spent       bool // a vote that no longer counts
	clock       int
}

func columnsOf(t *thread.Thread) (columns []column) {
	harnesses := map[string][]string{}
	for _, r := range t.Reviews {
		if r.Verdict != thread.Comment && !slices.Contains(harnesses[r.Family], r.Harness) {
			harnesses[r.Family] = append(harnesses[r.Family], r.Harness)
		}
	}
	for _, family := range slices.Sorted(maps.Keys(harnesses)) {
		columns = append(columns, column{family, harnesses[family]})
	}
	return columns
}

// findingsOf lists first the findings that block, then the open ones, then the rest.
func (c *Console) findingsOf(j *reviews.Judged, families []column, mayRule bool) (findings []*findingView) {
	for i := range j.Gate.Findings {
		f := &j.Gate.Findings[i]
		open := f.Status == gate.Open
		view := &findingView{
			Standing: f, Badge: findingBadge(f), Body: prose(f.Body), Suggestion: f.Suggestion.Value, Unfolded: open, MayDismiss: mayRule && open,
			Place: thread.Place(f.Path, f.Line, f.EndLine), Commit: j.RoundAt(f.Round).HeadSHA,
		}
		view.Link = c.fileURL(j.Pull.Repo, view.Commit, f.Path, f.Line)
		view.addRemarks(families)
		findings = append(findings, view)
	}
	slices.SortStableFunc(findings, func(a, b *findingView) int { return a.rank() - b.rank() })
	return findings
}

func (f *findingView) rank() int {
	return slices.Index([]bool{f.Holds(), f.Status == gate.Open, true}, true)
}

func (f *findingView) addRemarks(families []column) {
	for _, column := range families {
		cell := voteCell{Family: column.Family}
		for i := range f.Votes {
			vote := &f.Votes[i]
			if vote.Family != column.Family {
				continue
			}
			said := remark{
				Badge: voteBadges[vote.Choice], By: vote.Harness, Round: vote.Round, Text: prose(vote.Reason),
				Brief: thread.Clip(vote.Reason.Value, briefReason), Spent: !slices.Contains(f.Counted, vote), clock: vote.Clock,
			}
			if vote.Clock == f.Clock {
				said.Badge = raisedBadge
			} else {
				f.Remarks = append(f.Remarks, said)
			}
			cell.Votes = append(cell.Votes, said)
		}
		f.Cells = append(f.Cells, cell)
	}
	for _, reply := range f.Replies {
		f.Remarks = append(f.Remarks, remark{Badge: badge{"quiet", "chat", "Replies"}, By: reply.By, Text: prose(reply.Body), clock: reply.Clock})
	}
	if d := f.Dismissal; d != nil {
		f.Remarks = append(f.Remarks, remark{Badge: badge{"quiet", "person", "Dismisses"}, By: d.By, Text: prose(d.Reason), clock: d.Clock})
	}
	slices.SortFunc(f.Remarks, func(a, b remark) int { return cmp.Compare(a.clock, b.clock) })
}
