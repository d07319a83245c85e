package githubsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// graphQLRequest is read by its arguments, not parsed: only reviewThreads and (un)resolveReviewThread exist here, and
// they answer with a fixed set of fields.
type graphQLRequest struct {
	Query     string
	Variables map[string]json.RawMessage
}

// argument is the value of a field's argument, given as a literal or a variable.
func (q graphQLRequest) argument(field, name string) string {
	m := regexp.MustCompile(`\b` + field + `\s*\([^)]*?\b` + name + `\s*:\s*(\$\w+|"[^"]*"|\d+)`).FindStringSubmatch(q.Query)
	if m == nil {
		return ""
	}
	if variable, ok := strings.CutPrefix(m[1], "$"); ok {
		m[1] = strings.TrimPrefix(string(q.Variables[variable]), "null")
	}
	return strings.Trim(m[1], `"`)
}

// graphQL reports failures inside a 200, as GitHub does.
func (c *call) graphQL() (any, error) {
	var q graphQLRequest
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	var data graphQLData
	err := error(invalid("only reviewThreads, resolveReviewThread and unresolveReviewThread are simulated"))
	if id := q.argument("resolveReviewThread", "threadId"); id != "" {
		data.Resolve, err = c.setResolved(id, true)
	} else if id := q.argument("unresolveReviewThread", "threadId"); id != "" {
		data.Unresolve, err = c.setResolved(id, false)
	} else if strings.Contains(q.Query, "reviewThreads") {
		data.Repository, err = c.reviewThreads(q)
	}
	if err != nil {
		kind := cmp.Or(map[int]string{403: "FORBIDDEN", 404: "NOT_FOUND"}[asRefusal(err).status], "UNPROCESSABLE")
		return graphQLAnswer{Errors: []graphQLError{{kind, err.Error()}}}, nil
	}
	return graphQLAnswer{Data: &data}, nil
}

func (c *call) reviewThreads(q graphQLRequest) (*repositoryNode, error) {
	r := c.names[strings.ToLower(q.argument("repository", "owner")+"/"+q.argument("repository", "name"))]
	number, _ := strconv.Atoi(q.argument("pullRequest", "number"))
	size, _ := strconv.Atoi(q.argument("reviewThreads", "first"))
	after, _ := strconv.ParseInt(q.argument("reviewThreads", "after"), 10, 64)
	if r == nil || r.pulls[number] == nil {
		return nil, errNotFound
	}
	if err := c.token.permits(r, "pull_requests=read"); err != nil {
		return nil, err
	}
	if size < 1 || size > 100 {
		return nil, invalid("`first` must be from 1 to 100 on the `reviewThreads` connection")
	}
	p := r.pulls[number]
	threads := filter(p.comments(true), func(m Comment) bool { return m.InReplyTo == 0 && m.ID > after })
	var cursor string
	var answer repositoryNode
	connection := &answer.PullRequest.ReviewThreads
	connection.Nodes = mapped(firstN(threads, size), func(m Comment) threadNode {
		cursor = strconv.FormatInt(m.ID, 10)
		node := threadNode{threadState: threadState{fmt.Sprintf(threadID, r.id, m.ID), m.Resolved}, IsOutdated: p.outdates(m)}
		node.Comments.Nodes = []commentNode{{cursor}}
		return node
	})
	connection.PageInfo = pageInfo{len(threads) > size, orNull(cursor)}
	return &answer, nil
}

// outdates reports whether the comment's file has changed since.
func (p *pull) outdates(m Comment) bool {
	then, thenErr := p.repo.readTree(p.repo.commits[m.CommitID].tree)
	now, nowErr := p.repo.readTree(p.head.tree)
	return thenErr != nil || nowErr != nil || then[m.Path] != now[m.Path]
}

const threadID = "PRRT_%d_%d"

func (c *call) setResolved(id string, resolved bool) (*resolvePayload, error) {
	var repoID, commentID int64
	if _, err := fmt.Sscanf(id, threadID, &repoID, &commentID); err != nil || c.repos[repoID] == nil {
		return nil, errNotFound
	}
	r := c.repos[repoID]
	m, err := r.comment(commentID)
	if err := cmp.Or(c.token.permits(r, "pull_requests=write"), c.token.permits(r, "contents=write"), err); err != nil {
		return nil, err
	}
	m.Resolved = resolved
	return &resolvePayload{threadState{id, resolved}}, nil
}
