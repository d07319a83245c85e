package github

import (
	"context"
	"net/http"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// NewReview is a review that only comments. Body is required.
type NewReview struct {
	CommitID string
	Body     string
	Comments []InlineComment
}

// InlineComment sits on a line of the new side of the diff, or on the lines from StartLine to Line of one hunk.
type InlineComment struct {
	Path      string
	StartLine int
	Line      int
	Body      string
}

func (c InlineComment) draft() *gh.DraftReviewComment {
	draft := &gh.DraftReviewComment{Path: &c.Path, Line: &c.Line, Side: new("RIGHT"), Body: new(clip(c.Body, maxText))}
	if c.StartLine > 0 && c.StartLine < c.Line {
		draft.StartLine, draft.StartSide = &c.StartLine, draft.Side
	}
	return draft
}

// CreateReview posts a review and returns its id. One comment outside the diff makes all of it ErrInvalid.
func (r Repo) CreateReview(ctx context.Context, number int, review NewReview) (int64, error) {
	return r.tell(ctx, r.path("/pulls/%d/reviews", number), gh.PullRequestReviewRequest{
		CommitID: optional(review.CommitID), Body: new(clip(review.Body, maxText)), Event: new("COMMENT"),
		Comments: each(review.Comments, InlineComment.draft),
	})
}

// EditReview replaces a review's body.
func (r Repo) EditReview(ctx context.Context, number int, id int64, body string) error {
	return r.write(ctx, http.MethodPut, r.path("/pulls/%d/reviews/%d", number, id), bodyOf(body), nil)
}

// Review is anybody's review of a pull request.
type Review struct {
	ID     int64
	Author User
	// State is APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING.
	State       string
	Body        string
	CommitID    string
	URL         string
	SubmittedAt time.Time
}

// Reviews lists a pull request's reviews, oldest first.
func (r Repo) Reviews(ctx context.Context, number int) ([]Review, error) {
	type reviewJSON struct {
		ID          int64     `json:"id"`
		User        userJSON  `json:"user"`
		State       string    `json:"state"`
		Body        string    `json:"body"`
		CommitID    string    `json:"commit_id"`
		URL         string    `json:"html_url"`
		SubmittedAt time.Time `json:"submitted_at"`
	}
	listed, err := list[reviewJSON](ctx, r.client(), r.path("/pulls/%d/reviews", number))
	return each(listed, func(v reviewJSON) Review {
		return Review{
			ID: v.ID, Author: v.User.user(), State: v.State, Body: v.Body, CommitID: v.CommitID, URL: v.URL,
			SubmittedAt: v.SubmittedAt,
		}
	}), err
}
