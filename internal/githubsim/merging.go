package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (c *call) createPull() (any, error) {
	var q struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	if longer(q.Body, maxBodyLength) {
		return nil, errBodyTooLong
	}
	if q.Title == "" || longer(q.Title, 256) {
		return nil, invalid("a title has 1 to 256 characters")
	}
	branch := strings.TrimPrefix(q.Head, c.repo.owner.Login+":")
	p, err := c.openPull(c.repo, c.repo, PullOptions{Title: q.Title, Body: q.Body, Branch: branch, Base: q.Base, Draft: q.Draft}, c.token.login)
	if err != nil {
		return nil, err
	}
	c.noteMarkdown(c.token.login, q.Body)
	return c.pullDetails(p), nil
}

func (r *repo) queues(branch string) bool { return r.mergeQueue && branch == r.defaultBranch }

func (c *call) mergePull(p *pull) (any, error) {
	var q struct {
		Title   string `json:"commit_title"`
		Message string `json:"commit_message"`
		Method  string `json:"merge_method"`
		SHA     string
	}
	switch err := c.decode(&q); {
	case err != nil:
		return nil, err
	case !p.open():
		return nil, errNotMergeable
	case q.SHA != "" && q.SHA != p.head.sha:
		return nil, refuse(409, "Head branch was modified. Review and try the merge again.")
	case q.Method != "squash":
		return nil, refuse(405, "Only squash merges are allowed on this repository.")
	case c.repo.queues(p.baseRef):
		return nil, refuse(405, "Repository rule violations found\n\nChanges must be made through the merge queue")
	}
	if err := c.merge(p, q.Title, q.Message, c.token.login); err != nil {
		return nil, err
	}
	c.notePlain(c.token.login, q.Title+"\n"+q.Message)
	return struct {
		shaJSON
		Merged bool `json:"merged"`
	}{p.mergeCommit.ref(), true}, nil
}

// branchRules always includes a type of rule that older clients do not know.
func (c *call) branchRules() (any, error) {
	type rule struct {
		Type      string `json:"type"`
		RulesetID int64  `json:"ruleset_id"`
	}
	rules := []rule{{"copilot_code_review", 1}}
	if c.repo.queues(c.vars["branch"]) {
		rules = append(rules, rule{"merge_queue", 1})
	}
	return page(c, rules), nil
}

// MergeGroup is a merge queue's entry. Its commit includes the pull requests queued ahead.
type MergeGroup struct {
	HeadSHA string `json:"head_sha"`
	HeadRef string `json:"head_ref"`
	BaseSHA string `json:"base_sha"`
	BaseRef string `json:"base_ref"`
	pull    *pull
}

// Enqueue puts the pull request at the end of its base branch's merge queue, whatever its checks say.
func (h *Pull) Enqueue() (group MergeGroup, err error) {
	err = h.editOpen(func(s *Sim, p *pull) error {
		r, onto := p.repo, p.repo.branch(p.baseRef)
		for _, ahead := range r.queue {
			if ahead.pull.baseRef == p.baseRef {
				onto = r.commits[ahead.HeadSHA]
			}
		}
		head, err := s.squash(p, onto, fmt.Sprintf("%s (#%d)", p.title, p.number), h.in.actor)
		if err != nil {
			return err
		}
		branch := fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", p.baseRef, p.number, onto.sha)
		group = MergeGroup{head.sha, branchRef(branch), onto.sha, branchRef(p.baseRef), p}
		r.queue = append(r.queue, group)
		s.moveBranch(r, branch, head, h.in.actor)
		s.emit(r, "merge_group", h.in.actor, event{Action: "checks_requested", MergeGroup: &group})
		return nil
	})
	return group, err
}

// Dequeue destroys the pull request's merge group, because it is "merged", "invalidated" or "dequeued".
func (h *Pull) Dequeue(reason string) error {
	return h.edit(func(s *Sim, p *pull) error {
		r := p.repo
		i := slices.IndexFunc(r.queue, func(g MergeGroup) bool { return g.pull == p })
		if i < 0 {
			return invalid("it is not queued")
		}
		group := r.queue[i]
		if r.queue = slices.Delete(r.queue, i, i+1); reason == "merged" {
			s.land(p, r.commits[group.HeadSHA], h.in.actor)
		}
		s.moveBranch(r, strings.TrimPrefix(group.HeadRef, branchRef("")), nil, h.in.actor)
		s.emit(r, "merge_group", h.in.actor, event{Action: "destroyed", Reason: reason, MergeGroup: &group})
		return nil
	})
}

type commitStatus struct {
	Context string `json:"context"`
	State   string `json:"state"`
}

// SetStatus sets a commit status to pending, success, failure or error.
func (h *Repo) SetStatus(sha, context, state string) error {
	return h.edit(func() error {
		if h.repo.commits[sha] == nil {
			return errNotFound
		}
		checks := h.repo.checksOn(sha)
		checks.statuses = append(filter(checks.statuses, func(s commitStatus) bool { return s.Context != context }), commitStatus{context, state})
		return nil
	})
}

// SetOtherCheck adds a check run by another App, in a state such as "in_progress", "success" or "failure".
func (h *Repo) SetOtherCheck(sha, name, state string) error {
	return h.edit(func() error {
		if h.repo.commits[sha] == nil {
			return errNotFound
		}
		q := checkRequest{Name: &name, Status: state}
		if slices.Contains(conclusions, state) {
			q.Status, q.Conclusion = "", state
		}
		if err := q.validate(); err != nil {
			return err
		}
		run := &CheckRun{HeadSHA: sha, App: AppRef{15368, "github-actions", "GitHub Actions"}}
		q.applyTo(run, h.sim.stamp())
		h.sim.addRun(h.repo, run)
		return nil
	})
}

// combinedStatus leaves check runs out, and is pending when there is no status at all.
func (c *call) combinedStatus() (any, error) {
	at, err := c.repo.resolve(c.vars["ref"])
	if err != nil {
		return nil, errNotFound
	}
	statuses, worst := c.repo.checksOn(at.sha).statuses, ""
	for _, s := range statuses {
		if s.State == "failure" || s.State == "error" {
			worst = "failure"
		} else if worst == "" || worst == "success" {
			worst = s.State
		}
	}
	return struct {
		shaJSON
		State      string         `json:"state"`
		TotalCount int            `json:"total_count"`
		Statuses   []commitStatus `json:"statuses"`
	}{at.ref(), cmp.Or(worst, "pending"), len(statuses), page(c, statuses)}, nil
}
