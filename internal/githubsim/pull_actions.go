package githubsim

import (
	"cmp"
	"fmt"
	"slices"
)

func (h *Pull) edit(action func(s *Sim, p *pull) error) error {
	return h.in.edit(func() error {
		if err := action(h.in.sim, h.pull); err != nil {
			return fmt.Errorf("pull request %d: %w", h.pull.number, err)
		}
		return nil
	})
}

func (h *Pull) editOpen(action func(s *Sim, p *pull) error) error {
	return h.edit(func(s *Sim, p *pull) error {
		if !p.open() {
			return invalid("it is closed")
		}
		return action(s, p)
	})
}

// Push commits a change to the head branch and returns the SHA. A closed pull request does not follow its branch.
func (h *Pull) Push(change Change) (string, error) { return h.source().Push(h.pull.headRef, change) }

// ForcePush sets the head branch to a commit, such as an earlier head.
func (h *Pull) ForcePush(sha string) error { return h.source().SetBranch(h.pull.headRef, sha) }

func (h *Pull) source() *Repo { return &Repo{h.in.sim, h.pull.headRepo, h.in.actor} }

// Rebase force-pushes the same changes, as one commit on the base branch's tip, and returns the SHA.
func (h *Pull) Rebase() (sha string, err error) {
	err = h.editOpen(func(s *Sim, p *pull) error {
		c, err := s.squash(p, p.repo.branch(p.baseRef), p.head.message, h.in.actor)
		if err == nil {
			sha = c.sha
			s.moveBranch(p.headRepo, p.headRef, c, h.in.actor)
		}
		return err
	})
	return sha, err
}

// Retarget changes the base branch.
func (h *Pull) Retarget(base string) error {
	return h.editOpen(func(s *Sim, p *pull) error {
		if p.repo.branch(base) == nil || p.headRepo.hasOpenPull(p.headRef, p.repo, base) {
			return invalid("%s is not a branch, or already has a pull request from %s", base, p.headRef)
		}
		var was changes
		was.Base.Ref.From, was.Base.SHA.From = p.baseRef, p.base.sha
		p.baseRef = base
		p.setHead(p.head)
		s.touchPull(p, h.in.actor, event{Action: "edited", Changes: &was})
		return nil
	})
}

// Edit replaces the title and description.
func (h *Pull) Edit(title, body string) error {
	return h.edit(func(s *Sim, p *pull) error {
		was := changes{Title: &from[string]{p.title}, Body: &from[string]{p.body}}
		p.title, p.body = title, body
		s.touchPull(p, h.in.actor, event{Action: "edited", Changes: &was})
		return nil
	})
}

// Draft converts the pull request to a draft.
func (h *Pull) Draft() error { return h.setDraft(true, "converted_to_draft") }

// Ready marks a draft ready for review.
func (h *Pull) Ready() error { return h.setDraft(false, "ready_for_review") }

func (h *Pull) setDraft(draft bool, action string) error {
	return h.editOpen(func(s *Sim, p *pull) error {
		if p.draft != draft {
			p.draft = draft
			s.touchPull(p, h.in.actor, event{Action: action})
		}
		return nil
	})
}

// Label adds a label, unless it is there in any letter case.
func (h *Pull) Label(name string) error {
	return h.edit(func(s *Sim, p *pull) error {
		if name == "" || longer(name, 50) {
			return invalid("a label has 1 to 50 characters")
		}
		if p.labelIndex(name) < 0 {
			p.labels = append(p.labels, Label{name})
			s.touchPull(p, h.in.actor, event{Action: "labeled", Label: &Label{name}})
		}
		return nil
	})
}

// Unlabel removes a label.
func (h *Pull) Unlabel(name string) error {
	return h.edit(func(s *Sim, p *pull) error {
		i := p.labelIndex(name)
		if i < 0 {
			return refuse(404, "Label does not exist")
		}
		label := p.labels[i]
		p.labels = slices.Delete(p.labels, i, i+1)
		s.touchPull(p, h.in.actor, event{Action: "unlabeled", Label: &label})
		return nil
	})
}

// Close closes the pull request unmerged.
func (h *Pull) Close() error {
	return h.editOpen(func(s *Sim, p *pull) error { s.closePull(p, h.in.actor); return nil })
}

// Reopen opens the pull request again, at its branch's present tip.
func (h *Pull) Reopen() error {
	return h.edit(func(s *Sim, p *pull) error {
		tip := p.headRepo.branch(p.headRef)
		if p.mergedBy != nil || tip == nil || p.headRepo.hasOpenPull(p.headRef, p.repo, p.baseRef) {
			return invalid("it is open, merged or replaced, or its branch is gone")
		}
		p.closed = nil
		p.setHead(tip)
		s.touchPull(p, h.in.actor, event{Action: "reopened"})
		return nil
	})
}

// DeleteFork deletes the fork that the pull request comes from. It stays open, with a null head.repo.
func (h *Pull) DeleteFork() error {
	return h.edit(func(s *Sim, p *pull) error {
		if p.headRepo == p.repo {
			return invalid("it does not come from a fork")
		}
		s.deleteRepo(p.headRepo, h.in.actor)
		return nil
	})
}

// Merge squash-merges, whatever the checks say.
func (h *Pull) Merge() error {
	return h.editOpen(func(s *Sim, p *pull) error { return s.merge(p, "", "", h.in.actor) })
}

var errNotMergeable = refuse(405, "Pull Request is not mergeable")

// squash writes one commit on top of onto with all of the pull request's changes.
func (s *Sim) squash(p *pull, onto *commit, message, actor string) (*commit, error) {
	if onto == nil || p.head.synthetic() {
		return nil, errNotMergeable
	}
	merged, err := p.repo.mergedTree(s.life, onto, p.head)
	if merged == "" {
		return nil, cmp.Or[error](err, errNotMergeable)
	}
	return p.repo.writeCommit(commit{tree: merged, parents: []*commit{onto}, message: message, author: s.user(actor), at: s.stamp()})
}

// merge gives the squash commit GitHub's default title and message, where those are empty.
func (s *Sim) merge(p *pull, title, message, actor string) error {
	if p.draft {
		return refuse(405, "Pull Request is still a draft")
	}
	result := p.head // a synthetic pull request has nothing to squash
	if !p.head.synthetic() {
		if message == "" {
			for _, c := range p.head.since(p.base) {
				message += "* " + c.message + "\n"
			}
		}
		var err error
		title = cmp.Or(title, fmt.Sprintf("%s (#%d)", p.title, p.number))
		if result, err = s.squash(p, p.repo.branch(p.baseRef), title+"\n\n"+message, actor); err != nil {
			return err
		}
	}
	s.land(p, result, actor)
	return nil
}

func (s *Sim) land(p *pull, result *commit, actor string) {
	p.mergeCommit, p.mergedBy = result, new(s.user(actor))
	s.closePull(p, actor)
	if !result.synthetic() {
		p.repo.pullsWith[result] = append(p.repo.pullsWith[result], p)
		s.moveBranch(p.repo, p.baseRef, result, actor)
	}
	if p.baseRef == p.repo.defaultBranch {
		s.closeReferenced(p.repo, prose(p.body)+"\n"+result.message, actor)
	}
}
