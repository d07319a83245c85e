package publish

import (
	"context"
	"errors"
	"strconv"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/render"
)

// placement is where a finding was posted.
type placement struct {
	Review int  `json:"review"` // counts from 1
	Clock  int  `json:"clock"`  // the thread's, then
	Inline bool `json:"inline,omitempty"`
	Exact  bool `json:"exact,omitempty"`  // on the very lines that it names
	Gone   bool `json:"gone,omitempty"`   // somebody has deleted its comment, which is not posted again
	Folded bool `json:"folded,omitempty"` // its conversation was resolved by us
	Unsure bool `json:"unsure,omitempty"` // a change to Folded was begun
}

func reviewName(number int) string { return "review-" + strconv.Itoa(number) }

// decided reports whether the reviewers have stopped and left the next move to a person. Until then a finding may
// still turn out to be a false alarm.
func decided(j *consensus.Judgement) bool {
	unreviewed := j.Reason == consensus.NeedsMaintainer || j.Reason == consensus.BadPolicy
	return j.State == consensus.ChangesRequested || j.State == consensus.Escalated && !unreviewed
}

// unposted lists the findings that are due on GitHub and not there.
func (pc *pullComments) unposted() []*gate.Standing {
	var due []*gate.Standing
	for i := range pc.Gate.Findings {
		if s := &pc.Gate.Findings[i]; decided(pc.Judgement) && s.Holds() && pc.ledger.Findings[s.ID].Review == 0 {
			due = append(due, s)
		}
	}
	return due
}

// postFindings posts all that are due as one review.
func (pc *pullComments) postFindings(ctx context.Context) error {
	if err := pc.verifyReview(ctx); err != nil {
		return err
	}
	due := pc.unposted()
	if len(due) == 0 {
		return nil
	}
	held, err := pc.intend(ctx) // so that only one replica pays for the diff
	if err != nil {
		return err
	}
	anchors, err := anchorAll(held, pc.github, pc.Thread, due)
	if err != nil {
		return err
	}
	if err = pc.postReview(ctx, due, anchors); !errors.Is(err, github.ErrInvalid) || len(anchors) == 0 {
		return err
	}
	// GitHub does not say which anchor it refused.
	if err := pc.verifyReview(ctx); err != nil {
		return err
	}
	return pc.postReview(ctx, due, nil)
}

// verifyReview forgets the last review, and so makes its findings due again, unless it reached GitHub.
func (pc *pullComments) verifyReview(ctx context.Context) error {
	last := len(pc.ledger.Reviews)
	if last == 0 {
		return nil
	}
	err := pc.verify(ctx, reviewName(last), asReview(pc.github, pc.Pull.Number, github.NewReview{}))
	if err != nil || pc.ledger.Posts[reviewName(last)].ID != 0 {
		return err
	}
	for id, placed := range pc.ledger.Findings {
		if placed.Review == last {
			delete(pc.ledger.Findings, id)
			delete(pc.ledger.Posts, id)
		}
	}
	pc.ledger.Reviews = pc.ledger.Reviews[:last-1]
	return pc.record(ctx)
}

func (pc *pullComments) postReview(ctx context.Context, due []*gate.Standing, anchors map[string]anchor) error {
	pc.ledger.Reviews = append(pc.ledger.Reviews, pc.Pull.HeadSHA)
	number, review := len(pc.ledger.Reviews), github.NewReview{CommitID: pc.Pull.HeadSHA}
	for _, s := range due {
		a, inline := anchors[s.ID]
		pc.ledger.Findings[s.ID] = placement{Review: number, Clock: pc.Clock, Inline: inline, Exact: a.exact}
		if inline {
			d := pc.findingDraft(s)
			pc.ledger.Posts[d.name] = post{Shows: d.edition}
			review.Comments = append(review.Comments, github.InlineComment{
				Path: s.Path, StartLine: a.first, Line: a.last, Body: markerOf(pc.Thread).Mark(d.name, d.body()),
			})
		}
	}
	return pc.show(ctx, pc.reviewDraft(number), asReview(pc.github, pc.Pull.Number, review))
}

// reviewDraft changes with the status of the findings that stand in the review's body.
func (pc *pullComments) reviewDraft(number int) draft {
	d, inline := draft{name: reviewName(number), edition: "with"}, 0
	var others []*gate.Standing
	for _, s := range pc.posted() {
		if placed := pc.ledger.Findings[s.ID]; placed.Review == number && placed.Inline {
			inline++
		} else if placed.Review == number {
			others, d.edition = append(others, s), d.edition+" "+string(s.Status)
		}
	}
	d.body = func() string { return render.Review(pc.Thread, pc.ledger.Reviews[number-1], inline, others) }
	return d
}

func (pc *pullComments) updateReviews(ctx context.Context) error {
	for i := range pc.ledger.Reviews {
		if err := pc.show(ctx, pc.reviewDraft(i+1), asReview(pc.github, pc.Pull.Number, github.NewReview{})); err != nil && !hopeless(err) {
			return err
		}
	}
	return nil
}
