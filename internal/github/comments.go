package github

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"
)

// Comment is a comment on a pull request.
type Comment struct {
	ID        int64
	Pull      int
	Body      string
	Author    User
	URL       string
	CreatedAt time.Time
	UpdatedAt time.Time

	// Inline tells a review comment from an issue comment. The two kinds are numbered separately, and only review
	// comments have the fields below.
	Inline    bool
	InReplyTo int64
	ReviewID  int64
	Path      string
	Line      int
}

type commentJSON struct {
	ID        int64     `json:"id"`
	Body      string    `json:"body"`
	User      userJSON  `json:"user"`
	URL       string    `json:"html_url"`
	IssueURL  string    `json:"issue_url,omitempty"`
	PullURL   string    `json:"pull_request_url,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	InReplyTo int64     `json:"in_reply_to_id,omitempty"`
	ReviewID  int64     `json:"pull_request_review_id,omitempty"`
	Path      string    `json:"path,omitempty"`
	Line      int       `json:"line,omitempty"`
}

func (c commentJSON) comment() Comment {
	number, _ := strconv.Atoi(path.Base(cmp.Or(c.PullURL, c.IssueURL)))
	return Comment{
		ID: c.ID, Pull: number, Body: c.Body, Author: c.User.user(), URL: c.URL,
		CreatedAt: c.CreatedAt, UpdatedAt: c.UpdatedAt,
		Inline: c.PullURL != "", InReplyTo: c.InReplyTo, ReviewID: c.ReviewID, Path: c.Path, Line: c.Line,
	}
}

// onPlainIssue goes by the comment's page, the only thing in it that tells an issue from a pull request.
func (c commentJSON) onPlainIssue() bool { return path.Base(path.Dir(c.URL)) == "issues" }

type bodyJSON struct {
	Body string `json:"body"`
}

func bodyOf(text string) bodyJSON { return bodyJSON{clip(text, maxText)} }

// CreateComment comments on a pull request or issue, and returns the comment's id.
func (r Repo) CreateComment(ctx context.Context, number int, body string) (int64, error) {
	return r.tell(ctx, r.path("/issues/%d/comments", number), bodyOf(body))
}

// EditComment replaces an issue comment's body. One that was deleted is ErrNotFound.
func (r Repo) EditComment(ctx context.Context, id int64, body string) error {
	return r.write(ctx, http.MethodPatch, r.path("/issues/comments/%d", id), bodyOf(body), nil)
}

// EditReviewComment replaces a review comment's body. One that was deleted is ErrNotFound.
func (r Repo) EditReviewComment(ctx context.Context, id int64, body string) error {
	return r.write(ctx, http.MethodPatch, r.path("/pulls/comments/%d", id), bodyOf(body), nil)
}

// Reply answers in the review conversation whose first comment is first, and returns the reply's id.
func (r Repo) Reply(ctx context.Context, number int, first int64, body string) (int64, error) {
	return r.create(ctx, r.path("/pulls/%d/comments/%d/replies", number, first), bodyOf(body))
}

// React puts a reaction (+1, -1, eyes, confused…) on a comment, a review comment if inline. It is safe to repeat.
func (r Repo) React(ctx context.Context, id int64, inline bool, reaction string) error {
	kind := "issues"
	if inline {
		kind = "pulls"
	}
	return r.write(ctx, http.MethodPost, r.path("/%s/comments/%d/reactions", kind, id), struct {
		Content string `json:"content"`
	}{reaction}, nil)
}

// Comments lists the issue comments of one pull request, oldest first.
func (r Repo) Comments(ctx context.Context, number int) ([]Comment, error) {
	return comments(list[commentJSON](ctx, r.client(), r.path("/issues/%d/comments", number)))
}

// ReviewComments lists the review comments of one pull request, oldest first.
func (r Repo) ReviewComments(ctx context.Context, number int) ([]Comment, error) {
	return comments(list[commentJSON](ctx, r.client(), r.path("/pulls/%d/comments", number)))
}

// CommentsSince lists the issue comments on all pull requests that were written or edited at or after since, oldest
// first. While none changes it costs no quota, whatever since is.
func (r Repo) CommentsSince(ctx context.Context, since time.Time) ([]Comment, error) {
	recent, err := r.commentsSince(ctx, "issues", since)
	return comments(slices.DeleteFunc(recent, commentJSON.onPlainIssue), err)
}

// ReviewCommentsSince is CommentsSince for review comments.
func (r Repo) ReviewCommentsSince(ctx context.Context, since time.Time) ([]Comment, error) {
	return comments(r.commentsSince(ctx, "pulls", since))
}

// commentsSince leaves GitHub's own since parameter alone: each new value would be a new address, with no ETag yet.
func (r Repo) commentsSince(ctx context.Context, kind string, since time.Time) ([]commentJSON, error) {
	since = since.Truncate(time.Second)
	return listWhile(ctx, r.client(), r.path("/%s/comments?sort=updated&direction=desc", kind),
		func(c commentJSON) bool { return !c.UpdatedAt.Before(since) })
}

func comments(listed []commentJSON, err error) ([]Comment, error) {
	slices.SortStableFunc(listed, func(a, b commentJSON) int { return cmp.Compare(a.ID, b.ID) })
	listed = slices.CompactFunc(listed, func(a, b commentJSON) bool { return a.ID == b.ID })
	return each(listed, commentJSON.comment), err
}
