package githubsim

import (
	"cmp"
	"strings"
	"time"
)

const (
	zeroSHA          = "0000000000000000000000000000000000000000"
	maxPushedCommits = 2048
)

func branchRef(name string) string { return "refs/heads/" + name }

func (r *repo) branch(name string) *commit { return r.refs[branchRef(name)] }

// Push commits a change to a branch and returns the SHA. "" is the default branch, from which a new branch starts.
func (h *Repo) Push(branch string, change Change) (sha string, err error) {
	err = h.edit(func() error {
		sha, err = h.sim.push(h.repo, cmp.Or(branch, h.repo.defaultBranch), change, h.actor)
		return err
	})
	return sha, err
}

// SetBranch creates a branch at, or force-pushes it to, a commit or another branch's tip.
func (h *Repo) SetBranch(branch, target string) error {
	return h.edit(func() error {
		to, err := h.repo.resolve(target)
		if err == nil {
			h.sim.moveBranch(h.repo, branch, to, h.actor)
		}
		return err
	})
}

// Branches maps each branch to the SHA of its tip.
func (h *Repo) Branches() map[string]string {
	defer h.sim.lock()()
	tips := map[string]string{}
	for ref, c := range h.repo.refs {
		if name, ok := strings.CutPrefix(ref, branchRef("")); ok {
			tips[name] = c.sha
		}
	}
	return tips
}

func (s *Sim) push(r *repo, branch string, change Change, actor string) (string, error) {
	c, err := s.commitChange(r.network, cmp.Or(r.branch(branch), r.branch(r.defaultBranch)), change, actor)
	if err != nil {
		return "", err
	}
	s.moveBranch(r, branch, c, actor)
	return c.sha, nil
}

// moveBranch sets a branch, or deletes it if to is nil, with all that follows for its pull requests.
func (s *Sim) moveBranch(r *repo, branch string, to *commit, actor string) {
	was := r.branch(branch)
	if was == to {
		return
	}
	if r.refs[branchRef(branch)], r.pushed = to, s.stamp(); to == nil {
		delete(r.refs, branchRef(branch))
	}
	s.emitPush(r, branch, was, to, actor)
	for _, p := range r.pullsFrom[branch] {
		switch {
		case !p.open():
		case to == nil:
			s.closePull(p, actor)
		default:
			before := p.head.sha
			p.setHead(to)
			s.touchPull(p, actor, event{Action: "synchronize", Before: before, After: to.sha})
		}
	}
}

type pushDetails struct {
	Created    bool           `json:"created"`
	Deleted    bool           `json:"deleted"`
	Forced     bool           `json:"forced"`
	Pusher     identity       `json:"pusher"`
	Commits    []pushedCommit `json:"commits"`
	HeadCommit *pushedCommit  `json:"head_commit"`
}

type pushedCommit struct {
	ID        string    `json:"id"`
	TreeID    string    `json:"tree_id"`
	Message   string    `json:"message"`
	Timestamp time.Time `json:"timestamp"`
	Author    identity  `json:"author"`
	Added     []string  `json:"added"`
	Removed   []string  `json:"removed"`
	Modified  []string  `json:"modified"`
}

func (s *Sim) emitPush(r *repo, branch string, was, to *commit, actor string) {
	if !s.hears(r, "push") {
		return
	}
	details := &pushDetails{Created: was == nil, Deleted: to == nil, Pusher: identity{Name: actor, Date: s.stamp()}, Commits: []pushedCommit{}}
	e := event{Ref: branchRef(branch), Before: zeroSHA, After: zeroSHA, pushDetails: details}
	if was != nil {
		e.Before = was.sha
	}
	if to != nil {
		e.After, details.Forced, details.HeadCommit = to.sha, was != nil && !to.history()[was], new(r.pushedCommit(to))
		details.Commits = mapped(firstN(to.since(cmp.Or(was, r.branch(r.defaultBranch))), maxPushedCommits), r.pushedCommit)
	}
	s.emit(r, "push", actor, e)
}

func (n *network) pushedCommit(c *commit) pushedCommit {
	out := pushedCommit{c.sha, c.tree, c.message, c.at, c.identity(), []string{}, []string{}, []string{}}
	// Both trees were written here; were they unreadable, the next diff or fetch would say so.
	before, _ := n.readTree(cmp.Or(cmp.Or(c.parents...), &commit{}).tree)
	after, _ := n.readTree(c.tree)
	for _, name := range after.changedFrom(before) {
		switch (entry{}) {
		case before[name]:
			out.Added = append(out.Added, name)
		case after[name]:
			out.Removed = append(out.Removed, name)
		default:
			out.Modified = append(out.Modified, name)
		}
	}
	return out
}
