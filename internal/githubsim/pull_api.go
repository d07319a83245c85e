package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// PullInfo is a pull request as the API lists it.
type PullInfo struct {
	URL            string     `json:"url"`
	ID             int64      `json:"id"`
	HTMLURL        string     `json:"html_url"`
	Number         int        `json:"number"`
	State          string     `json:"state"`
	Title          string     `json:"title"`
	User           User       `json:"user"`
	Body           *string    `json:"body"`
	CreatedAt      time.Time  `json:"created_at"`
	UpdatedAt      time.Time  `json:"updated_at"`
	ClosedAt       *time.Time `json:"closed_at"`
	MergedAt       *time.Time `json:"merged_at"`
	MergeCommitSHA *string    `json:"merge_commit_sha"`
	Labels         []Label    `json:"labels"`
	Draft          bool       `json:"draft"`
	Head           Side       `json:"head"`
	Base           Side       `json:"base"`
	Association    string     `json:"author_association"`
	*pullDetails
}

// Side is a pull request's head or base.
type Side struct {
	Label string    `json:"label"`
	Ref   string    `json:"ref"`
	SHA   string    `json:"sha"`
	User  User      `json:"user"`
	Repo  *RepoInfo `json:"repo"`
}

// pullDetails are left out of lists.
type pullDetails struct {
	Merged         bool   `json:"merged"`
	MergedBy       *User  `json:"merged_by"`
	Mergeable      *bool  `json:"mergeable"`
	MergeableState string `json:"mergeable_state"`
	Commits        int    `json:"commits"`
	Additions      int    `json:"additions"`
	Deletions      int    `json:"deletions"`
	ChangedFiles   int    `json:"changed_files"`
}

func (r *repo) side(ref string, at *commit) Side {
	return Side{r.owner.Login + ":" + ref, ref, at.sha, r.owner, r.info()}
}

func (p *pull) htmlURL() string { return fmt.Sprintf("%s/pull/%d", p.repo.htmlURL(), p.number) }
func (p *pull) apiURL() string  { return fmt.Sprintf("%s/pulls/%d", p.repo.apiURL(), p.number) }

func (p *pull) listed() PullInfo {
	info := PullInfo{
		URL: p.apiURL(), ID: p.id, HTMLURL: p.htmlURL(), Number: p.number, State: p.state(), Title: p.title, User: p.author,
		Body: orNull(p.body), CreatedAt: p.created, UpdatedAt: p.updated, ClosedAt: p.closed, Labels: append([]Label{}, p.labels...),
		Draft: p.draft, Head: p.headRepo.side(p.headRef, p.head), Base: p.repo.side(p.baseRef, p.base), Association: p.repo.association(p.author),
	}
	if p.mergedBy != nil {
		info.MergedAt, info.MergeCommitSHA = p.closed, new(p.mergeCommit.sha)
	}
	return info
}

func (p *pull) info() PullInfo {
	info := p.listed()
	info.pullDetails = &pullDetails{Merged: p.mergedBy != nil, MergedBy: p.mergedBy, MergeableState: "unknown", Commits: len(p.head.since(p.base))}
	return info
}

// pullDetails adds the size of the diff, which stays zero where there is none to be had.
func (s *Sim) pullDetails(p *pull) PullInfo {
	info := p.info()
	if d, err := s.pullDiff(p); err == nil {
		info.ChangedFiles = len(d.files)
		for _, f := range d.files {
			info.Additions += f.Additions
			info.Deletions += f.Deletions
		}
	}
	return info
}

func (s *Sim) pullDiff(p *pull) (*diff, error) { return p.repo.diff(s.life, p.base, p.head) }

// onPull adapts a handler of one pull request.
func onPull(handle func(*call, *pull) (any, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		p := c.repo.pulls[int(c.number("number"))]
		if p == nil {
			return nil, errNotFound
		}
		return handle(c, p)
	}
}

func (c *call) getPull(p *pull) (any, error) {
	if c.accepts("diff") {
		d, err := c.pullDiff(p)
		if err != nil {
			return nil, err
		}
		return d.media()
	}
	info := c.pullDetails(p)
	// GitHub works mergeability out in the background, so whoever asks first gets null.
	question := [2]*commit{p.repo.branch(p.baseRef), p.head}
	if p.asked == question && p.open() && question[0] != nil {
		info.Mergeable, info.MergeableState = new(true), "clean"
		if !p.head.synthetic() {
			merged, err := p.repo.mergedTree(c.life, question[0], p.head)
			if err != nil {
				return nil, err
			}
			if merged == "" {
				info.Mergeable, info.MergeableState = new(false), "dirty"
			}
		}
	}
	p.asked = question
	return info, nil
}

// order compares as a list's sort and direction ask.
func order(sort, direction string) func(a, b *issue) int {
	return func(a, b *issue) int {
		if direction == "desc" {
			a, b = b, a
		}
		if sort == "updated" {
			return cmp.Or(a.updated.Compare(b.updated), a.number-b.number)
		}
		return a.number - b.number
	}
}

func (r *repo) sortedPulls(state, sort, direction string) []*pull {
	key := state + " " + sort + " " + direction
	pulls, known := r.listings[key]
	if !known {
		for _, p := range r.pulls {
			if state == "all" || state == p.state() {
				pulls = append(pulls, p)
			}
		}
		compare := order(sort, direction)
		slices.SortFunc(pulls, func(a, b *pull) int { return compare(&a.issue, &b.issue) })
		r.listings[key] = pulls
	}
	return pulls
}

func (c *call) listPulls() (any, error) {
	sort, direction := cmp.Or(c.query.Get("sort"), "created"), "asc"
	if sort == "created" {
		direction = "desc"
	}
	pulls := c.repo.sortedPulls(cmp.Or(c.query.Get("state"), "open"), sort, cmp.Or(c.query.Get("direction"), direction))
	if base := c.query.Get("base"); base != "" {
		pulls = filter(pulls, func(p *pull) bool { return p.baseRef == base })
	}
	if owner, branch, ok := strings.Cut(c.query.Get("head"), ":"); ok { // without an owner the filter is ignored
		pulls = filter(pulls, func(p *pull) bool { return p.headRef == branch && strings.EqualFold(p.headRepo.owner.Login, owner) })
	}
	return mapped(page(c, pulls), (*pull).listed), nil
}

// listCommitPulls gives the open and merged pull requests that hold the commit, at their head or below it.
func (c *call) listCommitPulls() (any, error) {
	at, err := c.repo.resolve(c.vars["ref"])
	if err != nil {
		return nil, err
	}
	pulls := filter(c.repo.pullsWith[at], func(p *pull) bool {
		return (p.open() || p.mergedBy != nil) && (p.head == at || p.mergeCommit == at || slices.Contains(p.head.since(p.base), at))
	})
	return mapped(page(c, pulls), (*pull).listed), nil
}

func (c *call) listPullFiles(p *pull) (any, error) {
	d, err := c.pullDiff(p)
	if err != nil {
		return nil, err
	}
	return page(c, firstN(d.files, maxListedFiles)), nil
}

func (c *call) listPullCommits(p *pull) (any, error) {
	return mapped(page(c, firstN(p.head.since(p.base), maxListedCommits)), (*commit).json), nil
}
