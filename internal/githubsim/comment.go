package githubsim

import (
	"fmt"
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
