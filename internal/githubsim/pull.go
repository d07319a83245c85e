package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// PullOptions describe a new pull request. The zero value opens one that adds a file.
type PullOptions struct {
	Title, Body string
	Branch      string // the head; a new one starts at Base. Two pull requests share a commit through Repo.SetBranch
	Base        string // the default branch, if empty
	Files       Files  // committed to Branch first; short for Change.Files
	Change      Change
	Fork        bool // Branch is in the acting person's fork
	Draft       bool
	Labels      []string
}

// Label is a label on an issue or pull request.
type Label struct {
	Name string `json:"name"`
}

func toLabels(names []string) []Label {
	return mapped(names, func(name string) Label { return Label{name} })
}

// issue is what issues and pull requests have in common.
type issue struct {
	repo             *repo
	id               int64
	number           int
	title, body      string
	author           User
	labels           []Label
	created, updated time.Time
	closed           *time.Time
	stateReason      string
}

func (i *issue) open() bool { return i.closed == nil }

func (i *issue) state() string {
	if i.open() {
		return "open"
	}
	return "closed"
}

type pull struct {
	issue
	headRepo         *repo
	headRef, baseRef string
	head             *commit
	base             *commit // as of the last push or retarget: like GitHub's, it does not follow the base branch
	draft            bool
	mergeCommit      *commit
	reviews          []*Review
	mergedBy         *User
	asked            [2]*commit // the base and head of the last question about mergeability
}

// Pull is a pull request as one person acts on it.
type Pull struct {
	in   *Repo
	pull *pull
}

// OpenPull opens a pull request by the acting person.
func (h *Repo) OpenPull(opts PullOptions) (*Pull, error) {
	var p *pull
	err := h.edit(func() (err error) {
		s, source := h.sim, h.repo
		opts.Base = cmp.Or(opts.Base, h.repo.defaultBranch)
		opts.Branch = cmp.Or(opts.Branch, fmt.Sprint("change-", h.repo.lastNumber+1))
		opts.Title = cmp.Or(opts.Title, opts.Change.Message, "Update files")
		if h.repo.branch(opts.Base) == nil {
			return invalid("there is no branch %s", opts.Base)
		}
		if opts.Fork {
			if source, err = s.fork(h.repo, h.actor); err != nil {
				return err
			}
		}
		change, tip := opts.Change, source.branch(opts.Branch)
		if opts.Files != nil {
			change.Files = opts.Files
		}
		changed := len(change.Files)+len(change.Modes)+len(change.Delete) > 0
		if !changed && tip == nil {
			change.Files = Files{opts.Branch + ".txt": opts.Title + "\n"}
		}
		if changed || tip == nil {
			change.Message = cmp.Or(change.Message, opts.Title)
			if tip, err = s.commitChange(h.repo.network, cmp.Or(tip, h.repo.branch(opts.Base)), change, h.actor); err != nil {
				return err
			}
			s.moveBranch(source, opts.Branch, tip, h.actor)
		}
		p, err = s.openPull(h.repo, source, opts, h.actor)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Pull{h, p}, nil
}

func (s *Sim) newIssue(r *repo, number int, title, body, author string) issue {
	number = cmp.Or(number, r.lastNumber+1)
	r.lastNumber = max(r.lastNumber, number)
	return issue{repo: r, id: s.nextID(), number: number, title: title, body: body, author: s.user(author), created: s.stamp(), updated: s.stamp()}
}

func (s *Sim) openPull(r, source *repo, opts PullOptions, actor string) (*pull, error) {
	base, head := r.branch(opts.Base), source.branch(opts.Branch)
	switch {
	case base == nil || head == nil:
		return nil, invalid("both %s and %s must be branches", opts.Base, opts.Branch)
	case source.hasOpenPull(opts.Branch, r, opts.Base):
		return nil, invalid("A pull request already exists for %s:%s.", source.owner.Login, opts.Branch)
	case mergeBase(base, head) == nil:
		return nil, invalid("The %s branch has no history in common with %s", opts.Branch, opts.Base)
	case len(head.since(base)) == 0:
		return nil, invalid("No commits between %s and %s", opts.Base, opts.Branch)
	}
	p := &pull{issue: s.newIssue(r, 0, opts.Title, opts.Body, actor), headRepo: source, headRef: opts.Branch, baseRef: opts.Base, draft: opts.Draft}
	p.labels = toLabels(opts.Labels)
	r.pulls[p.number], source.pullsFrom[p.headRef] = p, append(source.pullsFrom[p.headRef], p)
	p.setHead(head)
	s.touchPull(p, actor, event{Action: "opened"})
	for _, label := range p.labels {
		s.touchPull(p, actor, event{Action: "labeled", Label: &label})
	}
	return p, nil
}

func (r *repo) hasOpenPull(branch string, target *repo, base string) bool {
	return slices.ContainsFunc(r.pullsFrom[branch], func(p *pull) bool { return p.open() && p.repo == target && p.baseRef == base })
}

func (p *pull) setHead(head *commit) {
	r := p.repo
	p.head, p.base = head, cmp.Or(r.branch(p.baseRef), p.base)
	if head.synthetic() && len(head.parents) > 0 {
		p.base = head.parents[0]
	}
	r.refs[fmt.Sprintf("refs/pull/%d/head", p.number)] = head
	for _, c := range append(head.since(p.base), head) {
		if !slices.Contains(r.pullsWith[c], p) {
			r.pullsWith[c] = append(r.pullsWith[c], p)
		}
	}
}

func (s *Sim) touch(i *issue) {
	i.updated = s.stamp()
	clear(i.repo.listings)
}

// touchPull stamps a change and announces it.
func (s *Sim) touchPull(p *pull, actor string, e event) {
	s.touch(&p.issue)
	if s.hears(p.repo, "pull_request") {
		e.Number, e.Pull = p.number, new(s.pullDetails(p))
		s.emit(p.repo, "pull_request", actor, e)
	}
}

func (s *Sim) closePull(p *pull, actor string) {
	p.closed = new(s.stamp())
	s.touchPull(p, actor, event{Action: "closed"})
}

// Pull finds a pull request by number; nil if there is none.
func (h *Repo) Pull(number int) *Pull {
	defer h.sim.lock()()
	if p := h.repo.pulls[number]; p != nil {
		return &Pull{h, p}
	}
	return nil
}

// Pulls lists all pull requests, oldest first.
func (h *Repo) Pulls() []*Pull {
	defer h.sim.lock()()
	return mapped(h.repo.sortedPulls("all", "created", "asc"), func(p *pull) *Pull { return &Pull{h, p} })
}

// As returns the same pull request with another person acting.
func (h *Pull) As(login string) *Pull { return &Pull{h.in.As(login), h.pull} }

// Number never changes.
func (h *Pull) Number() int { return h.pull.number }

// Info is the pull request as the API shows it now.
func (h *Pull) Info() PullInfo {
	defer h.in.sim.lock()()
	return h.pull.info()
}

// Head is the SHA of the present head.
func (h *Pull) Head() string { return h.Info().Head.SHA }

// URL is the pull request's page.
func (h *Pull) URL() string { return h.Info().HTMLURL }

func (i *issue) labelIndex(name string) int {
	return slices.IndexFunc(i.labels, func(l Label) bool { return strings.EqualFold(l.Name, name) })
}
