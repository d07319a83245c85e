package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/reviews"
)

// The conclusions that conclave gives. Never neutral or skipped: both satisfy a required check.
const (
	success        = "success"
	inProgress     = ""
	actionRequired = "action_required"
	failure        = "failure"
	cancelled      = "cancelled"
)

// gravity orders conclusions: of the pull requests that share a commit, the gravest speaks.
var gravity = []string{success, cancelled, inProgress, actionRequired, failure}

func conclusionOf(j *reviews.Judged) string {
	switch {
	case j.Green():
		return success
	case j.State == consensus.Closed:
		return cancelled
	case j.State == consensus.Open:
		return inProgress
	case j.State == consensus.ChangesRequested:
		return failure
	}
	return actionRequired
}

// couldMerge reports whether a green check would let the pull request in, whether or not it is under review.
func couldMerge(j *reviews.Judged) bool { return !j.Pull.Closed && j.Reason != consensus.Draft }

// speaker is the thread whose state the commit's check shows; nil if the check is to be left as it is.
func speaker(threads []*reviews.Judged, last *published) *reviews.Judged {
	contenders := slices.DeleteFunc(slices.Clone(threads), func(j *reviews.Judged) bool { return !couldMerge(j) })
	if len(contenders) > 0 {
		return slices.MaxFunc(contenders, func(a, b *reviews.Judged) int {
			return slices.Index(gravity, conclusionOf(a)) - slices.Index(gravity, conclusionOf(b))
		})
	}
	// A merge leaves the check as it is, unless it may still be waiting for another pull request that has ended.
	unmerged := slices.DeleteFunc(slices.Clone(threads), func(j *reviews.Judged) bool { return j.Pull.Merged })
	if len(unmerged) == 0 || len(unmerged) < len(threads) && last.Conclusion != inProgress {
		return nil
	}
	return unmerged[0]
}

// wanted is a check run as it should show.
type wanted struct {
	github.CheckRun
	record string // the line that names the chain's last link
	halted bool   // it would be a success but for a halt
	silent bool   // the policy wants no run before the first success

	unreviewed bool // it asks for a person before the reviewers have had their say
}

const checkTextBudget = 512 << 10

// want words the commit's check run; nil if what shows is to stay.
func (p *Publisher) want(ctx context.Context, threads []*reviews.Judged, last *published) (*wanted, error) {
	j := speaker(threads, last)
	if j == nil {
		if len(threads) == 0 && last.exists() && last.Conclusion == inProgress {
			return &wanted{CheckRun: github.CheckRun{Conclusion: cancelled, Title: "Superseded by a newer commit", Summary: "The review goes on at the pull request's new head."}}, nil
		}
		return nil, nil
	}
	w := &wanted{CheckRun: github.CheckRun{Conclusion: conclusionOf(j), ExternalID: j.ID(), DetailsURL: p.detailsURL(j.ID())}}
	underReview := slices.ContainsFunc(threads, func(j *reviews.Judged) bool { return j.State != consensus.Closed })
	if !last.exists() && (!underReview || w.Conclusion != success && silent(j)) {
		return nil, nil
	}
	if err := p.Reviews.FillUpTo(ctx, j.Thread, checkTextBudget); err != nil {
		return nil, err
	}
	words := render.CheckOf(j.Thread, j.Judgement, j.Roster.Roster)
	w.Title, w.Summary, w.Text = words.Title, words.Summary, words.Text
	w.record = fmt.Sprintf("\nRecord: event %d, hash `%s`\n", j.Head().Seq, j.Head().Hash)
	if len(threads) > 1 {
		w.Summary = fmt.Sprintf("Several pull requests share this commit, and so its check. It shows [pull request %d](%s).\n\n%s", j.Pull.Number, w.DetailsURL, w.Summary)
	}
	w.unreviewed = j.Reason == consensus.NeedsMaintainer || j.Reason == consensus.BadPolicy || j.Reason == consensus.Stalled
	w.holdBack(j)
	return w, nil
}

// holdBack keeps a success in progress while the thread's repository is halted.
func (w *wanted) holdBack(j *reviews.Judged) {
	w.silent = silent(j)
	if halt := j.Roster.HaltOn(j.Pull.RepoID, j.Pull.Repo); halt != nil && w.Conclusion == success {
		w.halted, w.Conclusion, w.Title = true, inProgress, "Halted by an admin; passes once work is resumed"
		w.Summary = render.Halt(halt) + w.Summary
	}
}

// unconfirmed keeps a success in progress while GitHub cannot confirm it.
func (w *wanted) unconfirmed(err error) {
	w.Conclusion, w.Title = inProgress, "Passes once conclave can read the pull request again"
	w.Summary = render.Unconfirmed(github.Cause(err)) + w.Summary
}

// silent reports whether a thread gets no run before its first success. One whose policy has never been read gets it
// once there is an obstacle to tell of.
func silent(j *reviews.Judged) bool {
	return !j.Terms.Progress && (j.Terms.Source != "" || j.Obstacle == "")
}
