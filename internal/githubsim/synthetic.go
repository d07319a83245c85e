package githubsim

import (
	"cmp"
	"fmt"
	"time"
)

// SyntheticPull describes a pull request whose commits have given SHAs and no git objects: for replaying recorded
// payloads, and for benchmarks. It cannot be fetched. Its merge base is BaseSHA. Every field has a default.
type SyntheticPull struct {
	Number           int
	Title, Body      string
	HeadSHA, BaseSHA string
	Branch, Base     string
	Diff             string // in git's format
	Fork, Draft      bool
	Labels           []string
	UpdatedAt        time.Time
}

// PutSynthetic adds a synthetic pull request by the acting person, or replaces the synthetic one with that number. It
// delivers nothing (see Pull.Announce), runs no process and takes constant time.
func (h *Repo) PutSynthetic(opts SyntheticPull) (*Pull, error) {
	var p *pull
	err := h.edit(func() (err error) {
		s, r, source := h.sim, h.repo, h.repo
		opts.HeadSHA = cmp.Or(opts.HeadSHA, fmt.Sprintf("%010d%030d", s.nextID(), r.id))
		opts.Base = cmp.Or(opts.Base, r.defaultBranch)
		opts.BaseSHA = cmp.Or(opts.BaseSHA, cmp.Or(r.branch(opts.Base), r.branch(r.defaultBranch)).sha)
		if !fullSHA.MatchString(opts.HeadSHA) || !fullSHA.MatchString(opts.BaseSHA) {
			return invalid("a SHA is 40 lower-case hexadecimal digits")
		}
		if opts.Fork {
			if source, err = s.fork(r, h.actor); err != nil {
				return err
			}
		}
		if p = r.pulls[opts.Number]; p == nil {
			p = &pull{issue: s.newIssue(r, opts.Number, "", "", h.actor), headRepo: source}
			p.headRef = cmp.Or(opts.Branch, fmt.Sprint("change-", p.number))
			r.pulls[p.number], source.pullsFrom[p.headRef] = p, append(source.pullsFrom[p.headRef], p)
		} else if !p.head.synthetic() {
			return invalid("pull request %d is not synthetic", p.number)
		}
		p.title, p.body, p.baseRef, p.draft, p.closed = cmp.Or(opts.Title, "Update files"), opts.Body, opts.Base, opts.Draft, nil
		p.labels = toLabels(opts.Labels)
		p.base = r.add(&commit{sha: opts.BaseSHA, message: "Base", author: p.author, at: s.stamp()})
		head := r.add(&commit{sha: opts.HeadSHA, parents: []*commit{p.base}, message: p.title, author: p.author, at: s.stamp(), diff: opts.Diff})
		if r.branch(p.baseRef) == nil {
			r.refs[branchRef(p.baseRef)] = p.base
		}
		if ref := branchRef(p.headRef); p.headRepo.refs[ref] == nil || p.headRepo.refs[ref].synthetic() {
			p.headRepo.refs[ref] = head
		}
		p.setHead(head)
		if s.touch(&p.issue); !opts.UpdatedAt.IsZero() {
			p.updated = opts.UpdatedAt.UTC().Truncate(time.Second)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Pull{h, p}, nil
}

// Announce delivers a pull_request event, such as "opened", that shows the pull request as it is.
func (h *Pull) Announce(action string) error {
	return h.edit(func(s *Sim, p *pull) error { s.touchPull(p, h.in.actor, event{Action: action}); return nil })
}
