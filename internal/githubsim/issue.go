package githubsim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const maxBodyLength = 65_536

var errBodyTooLong = invalid("Body is too long (maximum is %d characters)", maxBodyLength)

// Issue is an issue, or a pull request seen as one.
type Issue struct {
	URL         string            `json:"url"`
	HTMLURL     string            `json:"html_url"`
	ID          int64             `json:"id"`
	Number      int               `json:"number"`
	Title       string            `json:"title"`
	Body        *string           `json:"body"`
	User        User              `json:"user"`
	Labels      []Label           `json:"labels"`
	State       string            `json:"state"`
	StateReason *string           `json:"state_reason"`
	CreatedAt   time.Time         `json:"created_at"`
	UpdatedAt   time.Time         `json:"updated_at"`
	ClosedAt    *time.Time        `json:"closed_at"`
	Pull        map[string]string `json:"pull_request,omitempty"`
}

func (i *issue) apiURL() string { return fmt.Sprintf("%s/issues/%d", i.repo.apiURL(), i.number) }

func (i *issue) asIssue() Issue {
	out := Issue{
		i.apiURL(), fmt.Sprintf("%s/issues/%d", i.repo.htmlURL(), i.number), i.id, i.number, i.title, orNull(i.body), i.author,
		append([]Label{}, i.labels...), i.state(), orNull(i.stateReason), i.created, i.updated, i.closed, nil,
	}
	if p := i.repo.pulls[i.number]; p != nil {
		out.HTMLURL, out.Pull = p.htmlURL(), map[string]string{"url": p.apiURL(), "html_url": p.htmlURL()}
	}
	return out
}

// numbered finds an issue or a pull request.
func (r *repo) numbered(number int) (*issue, error) {
	if p := r.pulls[number]; p != nil {
		return &p.issue, nil
	}
	if i := r.issues[number]; i != nil {
		return i, nil
	}
	return nil, errNotFound
}

func (s *Sim) openIssue(r *repo, title, body, actor string, labels []string) (Issue, error) {
	switch {
	case title == "" || longer(title, 256):
		return Issue{}, invalid("a title has 1 to 256 characters")
	case longer(body, maxBodyLength):
		return Issue{}, errBodyTooLong
	}
	i := new(s.newIssue(r, 0, title, body, actor))
	i.labels, r.issues[i.number] = toLabels(labels), i
	s.noteMarkdown(actor, body)
	s.emit(r, "issues", actor, event{Action: "opened", Issue: new(i.asIssue())})
	return i.asIssue(), nil
}

func (s *Sim) closeIssue(i *issue, reason, actor string) {
	i.closed, i.stateReason = new(s.stamp()), reason
	s.touch(i)
	s.emit(i.repo, "issues", actor, event{Action: "closed", Issue: new(i.asIssue())})
}

// OpenIssue files an issue.
func (h *Repo) OpenIssue(title, body string) (opened Issue, err error) {
	err = h.edit(func() error {
		opened, err = h.sim.openIssue(h.repo, title, body, h.actor, nil)
		return err
	})
	return opened, err
}

// CloseIssue closes an issue as "completed" or "not_planned".
func (h *Repo) CloseIssue(number int, reason string) error {
	return h.edit(func() error {
		if h.repo.issues[number] == nil {
			return errNotFound
		}
		h.sim.closeIssue(h.repo.issues[number], reason, h.actor)
		return nil
	})
}

// Issues lists the issues, without pull requests, oldest first.
func (h *Repo) Issues() []Issue {
	defer h.sim.lock()()
	return mapped(slices.SortedFunc(maps.Values(h.repo.issues), order("created", "asc")), (*issue).asIssue)
}

func (c *call) createIssue() (any, error) {
	var q struct {
		Title, Body string
		Labels      []string
	}
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	return c.openIssue(c.repo, q.Title, q.Body, c.token.login, q.Labels)
}

func (c *call) listIssues() (any, error) {
	all := slices.Collect(maps.Values(c.repo.issues))
	for _, p := range c.repo.pulls {
		all = append(all, &p.issue)
	}
	state := cmp.Or(c.query.Get("state"), "open")
	all = filter(all, func(i *issue) bool {
		return (state == "all" || state == i.state()) && c.wants("creator", i.author.Login) && c.since(i.updated)
	})
	slices.SortFunc(all, order(c.query.Get("sort"), cmp.Or(c.query.Get("direction"), "desc")))
	return mapped(page(c, all), (*issue).asIssue), nil
}

// since reports whether a time passes the query's since filter, which includes its own second.
func (c *call) since(updated time.Time) bool {
	limit, _ := time.Parse(time.RFC3339, c.query.Get("since"))
	return !updated.Before(limit)
}
