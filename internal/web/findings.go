package web

import (
	"cmp"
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

// findingsOf lists the families that have a voice here, and the findings: first those that block, then the open ones.
func (c *Console) findingsOf(j *reviews.Judged, mayRule bool) (families []string, findings []*findingView) {
	for _, r := range j.Reviews {
		if r.Verdict != thread.Comment && !slices.Contains(families, r.Family) {
			families = append(families, r.Family)
		}
	}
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
	return families, findings
}

func (f *findingView) rank() int {
	return slices.Index([]bool{f.Holds(), f.Status == gate.Open, true}, true)
}

func (f *findingView) addRemarks(families []string) {
	for _, family := range families {
		cell := voteCell{Family: family}
		for i := range f.Votes {
			vote := &f.Votes[i]
			if vote.Family != family {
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
