package publish

import (
	"context"

	"github.com/conclave/conclave/internal/github"
)

// A place is one kind of post on GitHub.
type place struct {
	list   func(context.Context) ([]github.Comment, error)
	create func(ctx context.Context, body string) (int64, error)
	edit   func(ctx context.Context, id int64, body string) error
}

func onPull(gh github.Repo, number int) place {
	return place{
		list:   func(ctx context.Context) ([]github.Comment, error) { return gh.Comments(ctx, number) },
		create: func(ctx context.Context, body string) (int64, error) { return gh.CreateComment(ctx, number, body) },
		edit:   gh.EditComment,
	}
}

// inConversation is the review conversation whose first comment is first. Its list has all conversations.
func inConversation(gh github.Repo, number int, first int64) place {
	return place{
		list:   func(ctx context.Context) ([]github.Comment, error) { return gh.ReviewComments(ctx, number) },
		create: func(ctx context.Context, body string) (int64, error) { return gh.Reply(ctx, number, first, body) },
		edit:   gh.EditReviewComment,
	}
}

// asReview is a review's body, which is created together with its comments.
func asReview(gh github.Repo, number int, review github.NewReview) place {
	return place{
		list: func(ctx context.Context) (bodies []github.Comment, err error) {
			listed, err := gh.Reviews(ctx, number)
			for _, r := range listed {
				bodies = append(bodies, github.Comment{ID: r.ID, Author: r.Author, Body: r.Body})
			}
			return bodies, err
		},
		create: func(ctx context.Context, body string) (int64, error) {
			review.Body = body
			return gh.CreateReview(ctx, number, review)
		},
		edit: func(ctx context.Context, id int64, body string) error { return gh.EditReview(ctx, number, id, body) },
	}
}
