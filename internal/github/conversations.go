package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"
)

const (
	conversationsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
    pageInfo { hasNextPage endCursor }
  } } }
}`
	resolveMutation   = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }`
	unresolveMutation = `mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }`
)

type variables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
	After  string `json:"after,omitempty"`
	ID     string `json:"id,omitempty"`
}

type conversationsJSON struct {
	Repository struct {
		PullRequest struct {
			ReviewThreads struct {
				Nodes []struct {
					ID         string `json:"id"`
					IsResolved bool   `json:"isResolved"`
					Comments   struct {
						Nodes []struct {
							ID string `json:"fullDatabaseId"`
						} `json:"nodes"`
					} `json:"comments"`
				} `json:"nodes"`
				PageInfo struct {
					HasNextPage bool   `json:"hasNextPage"`
					EndCursor   string `json:"endCursor"`
				} `json:"pageInfo"`
			} `json:"reviewThreads"`
		} `json:"pullRequest"`
	} `json:"repository"`
}

// ResolveConversation resolves each review conversation whose first comment is given. It is safe to repeat, and needs
// the permission contents=write. If one is missing, it does the others and is ErrNotFound.
func (r Repo) ResolveConversation(ctx context.Context, number int, firsts ...int64) error {
	return r.setResolved(ctx, number, firsts, true, resolveMutation)
}

// ReopenConversation undoes ResolveConversation.
func (r Repo) ReopenConversation(ctx context.Context, number int, firsts ...int64) error {
	return r.setResolved(ctx, number, firsts, false, unresolveMutation)
}

func (r Repo) setResolved(ctx context.Context, number int, firsts []int64, resolved bool, mutation string) error {
	owner, name, _ := strings.Cut(r.name, "/")
	ask, left := variables{Owner: owner, Name: name, Number: number}, slices.Clone(firsts)
	for range maxPages {
		var page conversationsJSON
		if err := r.graphQL(ctx, conversationsQuery, ask, "pull_requests=read", &page); err != nil {
			return fmt.Errorf("listing the conversations of %s#%d: %w", r.name, number, err)
		}
		threads := page.Repository.PullRequest.ReviewThreads
		for _, t := range threads.Nodes {
			i := slices.IndexFunc(left, func(first int64) bool {
				return len(t.Comments.Nodes) > 0 && t.Comments.Nodes[0].ID == strconv.FormatInt(first, 10)
			})
			if i < 0 {
				continue
			}
			if left = slices.Delete(left, i, i+1); t.IsResolved == resolved {
				continue
			}
			if err := r.graphQL(ctx, mutation, variables{ID: t.ID}, "contents=write", new(json.RawMessage)); err != nil {
				return err
			}
		}
		if len(left) == 0 {
			return nil
		}
		if !threads.PageInfo.HasNextPage {
			break
		}
		ask.After = threads.PageInfo.EndCursor
	}
	return fmt.Errorf("the conversations of comments %v: %w", left, ErrNotFound)
}

// graphQL runs an operation that needs the given permission. Its failures come with the status 200.
func (r Repo) graphQL(ctx context.Context, operation string, vars variables, permission string, data any) error {
	var result struct {
		Data   json.RawMessage `json:"data"`
		Errors []struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"errors"`
	}
	body := struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{operation, vars}
	ans, err := r.client().do(ctx, request{
		method: http.MethodPost, path: r.app.hosts.graphQL, body: body, query: strings.HasPrefix(operation, "query"),
	}, into(&result))
	if err != nil {
		return err
	}
	if len(result.Errors) == 0 {
		return into(data)(result.Data)
	}
	switch first := result.Errors[0]; first.Type {
	case "RATE_LIMITED", "RATE_LIMIT":
		return &RateLimitError{Until: time.Now().Add(limitLasts(ans.header, time.Minute))}
	case "FORBIDDEN":
		r.client().renewGrant()
		return &PermissionError{Permission: permission}
	case "NOT_FOUND":
		return &StatusError{Status: http.StatusNotFound, Message: first.Message}
	default:
		return errors.New("GraphQL: " + first.Message)
	}
}
