package githubsim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Review is a pull request review. Its State is APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING.
type Review struct {
	ID          int64     `json:"id"`
	User        User      `json:"user"`
	Body        string    `json:"body"`
	State       string    `json:"state"`
	CommitID    string    `json:"commit_id"`
	HTMLURL     string    `json:"html_url"`
	SubmittedAt time.Time `json:"submitted_at,omitzero"`
}

// Anchor is where in the diff a review comment sits.
type Anchor struct {
	Path      string `json:"path,omitempty"`
	StartLine int    `json:"start_line,omitempty"`
	StartSide string `json:"start_side,omitempty"`
	Line      int    `json:"line,omitempty"`
	Side      string `json:"side,omitempty"`
}

type reviewRequest struct {
	CommitID string `json:"commit_id"`
	Event    string
	Body     string
	Comments []Comment
}

var (
	reviewStates = map[string]string{"": "PENDING", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
	hunkHeader   = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)
)

// hunkOf is the index of the hunk that shows a line, or -1.
func hunkOf(patch, side string, line int) int {
	return slices.IndexFunc(hunkHeader.FindAllStringSubmatch(patch, -1), func(m []string) bool {
		if side != "LEFT" {
			m = m[2:]
		}
		first, _ := strconv.Atoi(m[1])
		count, _ := strconv.Atoi(cmp.Or(m[2], "1"))
		return first <= line && line < first+count
	})
}

func (a Anchor) fits(d *diff) bool {
	return slices.ContainsFunc(d.files, func(f fileJSON) bool {
		if f.Filename != a.Path {
			return false
		}
		hunk := hunkOf(f.Patch, a.Side, a.Line)
		return hunk >= 0 && (a.StartLine == 0 || a.StartLine < a.Line && hunk == hunkOf(f.Patch, cmp.Or(a.StartSide, a.Side), a.StartLine))
	})
}

func (s *Sim) checkReview(p *pull, q reviewRequest, actor string) error {
	at, state := p.repo.commits[q.CommitID], reviewStates[q.Event]
	switch {
	case state == "":
		return invalid("%q is not a review event", q.Event)
	case !slices.Contains(p.repo.pullsWith[at], p):
		return invalid("The commitOID is not part of the pull request")
	case q.Body == "" && (q.Event == "COMMENT" || q.Event == "REQUEST_CHANGES"):
		return invalid("Body is required for this event")
	case longer(q.Body, maxBodyLength):
		return errBodyTooLong
	case s.user(actor) == p.author && (q.Event == "APPROVE" || q.Event == "REQUEST_CHANGES"):
		return invalid("Can not approve or request changes on your own pull request")
	case slices.ContainsFunc(p.reviews, func(r *Review) bool { return r.State == "PENDING" && r.User == s.user(actor) }):
		return invalid("User can only have one pending review per pull request")
	}
	for _, m := range q.Comments {
		d, err := p.repo.diff(s.life, p.base, at)
		if err := cmp.Or(err, checkCommentBody(m.Body)); err != nil {
			return err
		}
		if !m.fits(d) {
			return invalid("Line could not be resolved") // like GitHub, it does not say which
		}
	}
	return nil
}

func (s *Sim) review(p *pull, q reviewRequest, actor string) (Review, error) {
	q.CommitID = cmp.Or(q.CommitID, p.head.sha)
	if err := s.checkReview(p, q, actor); err != nil {
		return Review{}, err
	}
	return s.addReview(p, q, actor), nil
}

func (s *Sim) addReview(p *pull, q reviewRequest, actor string) Review {
	r := &Review{ID: s.nextID(), User: s.user(actor), Body: q.Body, State: reviewStates[q.Event], CommitID: q.CommitID}
	r.HTMLURL, p.reviews = fmt.Sprintf("%s#pullrequestreview-%d", p.htmlURL(), r.ID), append(p.reviews, r)
	if r.State == "PENDING" { // nobody sees it or its comments
		return *r
	}
	r.SubmittedAt = s.stamp()
	s.noteMarkdown(actor, q.Body)
	s.announceReview(p, *r, "submitted", actor)
	for _, m := range q.Comments {
		m.Side = cmp.Or(m.Side, "RIGHT")
		s.addComment(&p.issue, Comment{Body: m.Body, Anchor: m.Anchor, CommitID: q.CommitID, ReviewID: r.ID, InReplyTo: m.InReplyTo}, actor)
	}
	return *r
}

func (s *Sim) announceReview(p *pull, r Review, action, actor string) {
	s.touch(&p.issue)
	r.State = strings.ToLower(r.State)
	s.emit(p.repo, "pull_request_review", actor, event{Action: action, Review: &r, Pull: new(p.listed())})
}

// reply also leaves an empty review behind, as it does on GitHub.
func (s *Sim) reply(p *pull, id int64, body, actor string) (Comment, error) {
	first, err := p.repo.comment(id)
	if err != nil || !first.inline() || first.on != &p.issue {
		return Comment{}, errNotFound
	}
	if first.InReplyTo != 0 {
		return Comment{}, invalid("Replies to replies are not supported")
	}
	if err := checkCommentBody(body); err != nil {
		return Comment{}, err
	}
	s.addReview(p, reviewRequest{CommitID: first.CommitID, Event: "COMMENT", Comments: []Comment{{Body: body, Anchor: first.Anchor, InReplyTo: id}}}, actor)
	return *p.repo.comments[len(p.repo.comments)-1], nil
}

// Reply answers the review comment that starts a conversation.
func (h *Pull) Reply(commentID int64, body string) (m Comment, err error) {
	err = h.edit(func(s *Sim, p *pull) error {
		m, err = s.reply(p, commentID, body, h.in.actor)
		return err
	})
	return m, err
}

// Approve reviews the present head. Nobody may approve their own pull request: use As.
func (h *Pull) Approve() (Review, error) { return h.submit(reviewRequest{Event: "APPROVE"}) }

// RequestChanges reviews the present head.
func (h *Pull) RequestChanges(body string) (Review, error) {
	return h.submit(reviewRequest{Event: "REQUEST_CHANGES", Body: body})
}

func (h *Pull) submit(q reviewRequest) (r Review, err error) {
	err = h.edit(func(s *Sim, p *pull) error {
		r, err = s.review(p, q, h.in.actor)
		return err
	})
	return r, err
}

// DismissReview dismisses an approval or a request for changes.
func (h *Pull) DismissReview(id int64) error {
	return h.edit(func(s *Sim, p *pull) error {
		r, err := find(p.reviews, func(r *Review) bool { return r.ID == id && (r.State == "APPROVED" || r.State == "CHANGES_REQUESTED") })
		if err == nil {
			r.State = "DISMISSED"
			s.announceReview(p, *r, "dismissed", h.in.actor)
		}
		return err
	})
}

// Reviews lists the reviews, oldest first.
func (h *Pull) Reviews() []Review {
	defer h.in.sim.lock()()
	return mapped(h.pull.reviews, value)
}

func (c *call) createReview(p *pull) (any, error) {
	var q reviewRequest
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	return c.review(p, q, c.token.login)
}

func (c *call) updateReview(p *pull) (any, error) {
	var q struct{ Body string }
	r, err := find(p.reviews, func(r *Review) bool { return r.ID == c.number("id") })
	if err := cmp.Or(err, c.decode(&q)); err != nil {
		return nil, err
	}
	if longer(q.Body, maxBodyLength) {
		return nil, errBodyTooLong
	}
	r.Body = q.Body
	c.noteMarkdown(c.token.login, q.Body)
	c.announceReview(p, *r, "edited", c.token.login)
	return *r, nil
}

func (c *call) listReviews(p *pull) (any, error) { return mapped(page(c, p.reviews), value), nil }

// createReply serves both spellings: the comment's id in the path, or as in_reply_to.
func (c *call) createReply(p *pull) (any, error) {
	var q struct {
		Body      string
		InReplyTo int64 `json:"in_reply_to"`
	}
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	return c.reply(p, cmp.Or(c.number("id"), q.InReplyTo), q.Body, c.token.login)
}
