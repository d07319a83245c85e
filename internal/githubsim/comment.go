package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const maxCommentBytes = 262_144

// Comment is a comment in the conversation or, if it has a Path, a review comment on the code.
type Comment struct {
	ID          int64     `json:"id"`
	HTMLURL     string    `json:"html_url"`
	IssueURL    string    `json:"issue_url,omitempty"`
	PullURL     string    `json:"pull_request_url,omitempty"`
	Body        string    `json:"body"`
	User        User      `json:"user"`
	Association string    `json:"author_association"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	Anchor
	CommitID  string `json:"commit_id,omitempty"`
	ReviewID  int64  `json:"pull_request_review_id,omitempty"`
	InReplyTo int64  `json:"in_reply_to_id,omitempty"`

	Reactions []Reaction `json:"-"`
	Resolved  bool       `json:"-"` // set on the first comment of a resolved conversation
	on        *issue
}

// Reaction is an emoji, such as "+1", on a comment.
type Reaction struct {
	ID      int64  `json:"id"`
	User    User   `json:"user"`
	Content string `json:"content"`
}

func (m *Comment) inline() bool { return m.Path != "" }

func checkCommentBody(body string) error {
	if strings.TrimSpace(body) == "" {
		return invalid("Body cannot be blank")
	}
	if len(body) > maxCommentBytes {
		return errBodyTooLong
	}
	return nil
}

// addComment completes and stores a comment whose body has been checked.
func (s *Sim) addComment(on *issue, m Comment, actor string) Comment {
	m.ID, m.on, m.User, m.CreatedAt, m.UpdatedAt = s.nextID(), on, s.user(actor), s.stamp(), s.stamp()
	m.Association = on.repo.association(m.User)
	if p := on.repo.pulls[on.number]; m.inline() {
		m.PullURL, m.HTMLURL = p.apiURL(), fmt.Sprintf("%s#discussion_r%d", p.htmlURL(), m.ID)
	} else {
		m.IssueURL, m.HTMLURL = on.apiURL(), fmt.Sprintf("%s#issuecomment-%d", on.asIssue().HTMLURL, m.ID)
	}
	on.repo.comments = append(on.repo.comments, new(m))
	s.announceComment(m, actor, event{Action: "created"})
	return m
}

func (s *Sim) announceComment(m Comment, actor string, e event) {
	r := m.on.repo
	s.touch(m.on)
	s.noteMarkdown(actor, m.Body)
	if e.Comment = &m; m.inline() {
		e.Pull = new(r.pulls[m.on.number].listed())
		s.emit(r, "pull_request_review_comment", actor, e)
	} else {
		e.Issue = new(m.on.asIssue())
		s.emit(r, "issue_comment", actor, e)
	}
}

func (s *Sim) comment(on *issue, body, actor string) (Comment, error) {
	if err := checkCommentBody(body); err != nil {
		return Comment{}, err
	}
	return s.addComment(on, Comment{Body: body}, actor), nil
}

func (s *Sim) editComment(m *Comment, body, actor string) error {
	if err := checkCommentBody(body); err != nil {
		return err
	}
	was := changes{Body: &from[string]{m.Body}}
	m.Body, m.UpdatedAt = body, s.stamp()
	s.announceComment(*m, actor, event{Action: "edited", Changes: &was})
	return nil
}

func (r *repo) comment(id int64) (*Comment, error) {
	return find(r.comments, func(m *Comment) bool { return m.ID == id })
}

func (i *issue) comments(inline bool) []Comment {
	return mapped(filter(i.repo.comments, func(m *Comment) bool { return m.on == i && m.inline() == inline }), value)
}

// Comment writes in the conversation.
func (h *Pull) Comment(body string) (m Comment, err error) {
	err = h.edit(func(s *Sim, p *pull) error {
		m, err = s.comment(&p.issue, body, h.in.actor)
		return err
	})
	return m, err
}

func (h *Pull) onComment(id int64, action func(*Sim, *Comment) error) error {
	return h.edit(func(s *Sim, p *pull) error {
		m, err := p.repo.comment(id)
		if err != nil {
			return err
		}
		return action(s, m)
	})
}

// EditComment replaces the text of a comment of either kind.
func (h *Pull) EditComment(id int64, body string) error {
	return h.onComment(id, func(s *Sim, m *Comment) error { return s.editComment(m, body, h.in.actor) })
}

// DeleteComment removes a comment of either kind.
func (h *Pull) DeleteComment(id int64) error {
	return h.onComment(id, func(s *Sim, m *Comment) error {
		h.in.repo.comments = filter(h.in.repo.comments, func(other *Comment) bool { return other != m })
		s.announceComment(*m, h.in.actor, event{Action: "deleted"})
		return nil
	})
}

// Comments lists the conversation, oldest first.
func (h *Pull) Comments() []Comment {
	defer h.in.sim.lock()()
	return h.pull.comments(false)
}

// ReviewComments lists the comments on the code, replies included, oldest first.
func (h *Pull) ReviewComments() []Comment {
	defer h.in.sim.lock()()
	return h.pull.comments(true)
}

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

func (c *call) getComment(m *Comment) (any, error) { return *m, nil }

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

func (c *call) listReactions(m *Comment) (any, error) { return page(c, m.Reactions), nil }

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
