package githubsim

import (
	"cmp"
	"slices"
	"strings"
)

// mayComment checks the permission that fits what is commented on: an issue's or a pull request's.
func (c *call) mayComment(on *issue, level string) error {
	if c.repo.pulls[on.number] != nil {
		return c.token.permits(c.repo, "pull_requests="+level)
	}
	return c.token.permits(c.repo, "issues="+level)
}

// withComment adapts a handler of one comment, under either /issues or /pulls.
func withComment(handle func(*call, *Comment) (any, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		m, err := c.repo.comment(c.number("id"))
		if err != nil || m.inline() != (c.vars["kind"] == "pulls") {
			return nil, errNotFound
		}
		level := "read"
		if c.writes() {
			level = "write"
		}
		if err := c.mayComment(m.on, level); err != nil {
			return nil, err
		}
		return handle(c, m)
	}
}

func (c *call) createComment() (any, error) {
	var q struct{ Body string }
	on, err := c.repo.numbered(int(c.number("number")))
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.mayComment(on, "write"), c.decode(&q)); err != nil {
		return nil, err
	}
	return c.comment(on, q.Body, c.token.login)
}

func (c *call) updateComment(m *Comment) (any, error) {
	var q struct{ Body string }
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	err := c.editComment(m, q.Body, c.token.login)
	return *m, err
}

// listComments serves both kinds, for one issue or pull request or for the whole repository.
func (c *call) listComments() (any, error) {
	number := int(c.number("number"))
	if _, err := c.repo.numbered(number); err != nil && c.vars["number"] != "" {
		return nil, err
	}
	if err := c.token.permits(c.repo, "pull_requests=read"); err != nil && (c.vars["kind"] == "pulls" || c.token.permits(c.repo, "issues=read") != nil) {
		return nil, err
	}
	all := filter(c.repo.comments, func(m *Comment) bool {
		return m.inline() == (c.vars["kind"] == "pulls") && (number == 0 || m.on.number == number) && c.since(m.UpdatedAt) &&
			(c.vars["id"] == "" || m.ReviewID == c.number("id"))
	})
	if sort := c.query.Get("sort"); sort != "" { // without it the direction is ignored
		if strings.HasPrefix(sort, "updated") {
			slices.SortStableFunc(all, func(a, b *Comment) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
		}
		if c.query.Get("direction") == "desc" {
			slices.Reverse(all)
		}
	}
	return mapped(page(c, all), value), nil
}

func (c *call) react(m *Comment) (any, error) {
	var q struct{ Content string }
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}, q.Content) {
		return nil, invalid("%q is not a reaction", q.Content)
	}
	added := Reaction{c.nextID(), c.user(c.token.login), q.Content}
	for _, r := range m.Reactions {
		if r.User == added.User && r.Content == added.Content {
			c.status = 200
			return r, nil
		}
	}
	m.Reactions = append(slices.Clip(m.Reactions), added)
	return added, nil
}
