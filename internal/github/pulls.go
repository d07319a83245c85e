package github

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Pull is a pull request.
type Pull struct {
	RepoID    int64
	Repo      string // its present "owner/name"
	Number    int
	URL       string
	Title     string
	Body      string
	Author    User
	State     string // open or closed
	Merged    bool
	Draft     bool
	Labels    []string
	CreatedAt time.Time
	UpdatedAt time.Time
	HeadSHA   string
	HeadRef   string
	// HeadRepoID and HeadOwner are zero once a fork is deleted.
	HeadRepoID int64
	HeadOwner  string
	BaseRef    string
	BaseSHA    string
	// MergeCommit is set once it is merged.
	MergeCommit string

	// Lists leave these two out. Mergeable is also nil while GitHub works it out.
	Mergeable    *bool
	ChangedFiles int
}

// Open says that it is neither closed nor merged.
func (p Pull) Open() bool { return p.State == "open" }

// Fork says that its head is in another repository, deleted or not.
func (p Pull) Fork() bool { return p.HeadRepoID != p.RepoID }

type pullJSON struct {
	Number int      `json:"number"`
	URL    string   `json:"html_url"`
	Title  string   `json:"title"`
	Body   string   `json:"body"`
	User   userJSON `json:"user"`
	State  string   `json:"state"`
	Draft  bool     `json:"draft"`
	Labels []struct {
		Name string `json:"name"`
	} `json:"labels"`
	CreatedAt    time.Time  `json:"created_at"`
	UpdatedAt    time.Time  `json:"updated_at"`
	MergedAt     *time.Time `json:"merged_at"`
	MergeCommit  string     `json:"merge_commit_sha"`
	Head         sideJSON   `json:"head"`
	Base         sideJSON   `json:"base"`
	Mergeable    *bool      `json:"mergeable"`
	ChangedFiles int        `json:"changed_files"`
}

type sideJSON struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo struct {
		ID       int64    `json:"id"`
		FullName string   `json:"full_name"`
		Owner    userJSON `json:"owner"`
	} `json:"repo"`
}

func (p pullJSON) pull() Pull {
	pull := Pull{
		RepoID: p.Base.Repo.ID, Repo: p.Base.Repo.FullName, Number: p.Number, URL: p.URL, Title: p.Title, Body: p.Body,
		Author: p.User.user(), State: p.State, Merged: p.MergedAt != nil, Draft: p.Draft,
		CreatedAt: p.CreatedAt, UpdatedAt: p.UpdatedAt,
		HeadSHA: p.Head.SHA, HeadRef: p.Head.Ref, HeadRepoID: p.Head.Repo.ID, HeadOwner: p.Head.Repo.Owner.Login,
		BaseRef: p.Base.Ref, BaseSHA: p.Base.SHA, Mergeable: p.Mergeable, ChangedFiles: p.ChangedFiles,
	}
	if pull.Merged { // until then it names a test commit
		pull.MergeCommit = p.MergeCommit
	}
	for _, label := range p.Labels {
		pull.Labels = append(pull.Labels, label.Name)
	}
	return pull
}

// Pull reads one pull request.
func (r Repo) Pull(ctx context.Context, number int) (Pull, error) {
	p, err := get[pullJSON](ctx, r.client(), r.path("/pulls/%d", number))
	if err == nil {
		err = r.checkID(p.Base.Repo.ID)
	}
	if err != nil {
		return Pull{}, err
	}
	return p.pull(), nil
}

// OpenPulls lists every open pull request, the most recently updated first.
func (r Repo) OpenPulls(ctx context.Context) ([]Pull, error) {
	return r.pulls(list[pullJSON](ctx, r.client(), r.pullsByUpdate("open")))
}

// RecentPulls lists the pull requests, open or not, updated at or after since, the most recent first. While none
// changes it costs no quota, whatever since is.
func (r Repo) RecentPulls(ctx context.Context, since time.Time) ([]Pull, error) {
	since = since.Truncate(time.Second)
	return r.pulls(listWhile(ctx, r.client(), r.pullsByUpdate("all"),
		func(p pullJSON) bool { return !p.UpdatedAt.Before(since) }))
}

// PullsOnCommit lists the open pull requests whose head is sha, drafts too. It takes one call while the repository
// has at most 100 open. Past that it adds those that GitHub links to the commit, and the known numbers, since GitHub
// does not link them all.
func (r Repo) PullsOnCommit(ctx context.Context, sha string, known []int) ([]Pull, error) {
	page, more, err := listPage(ctx, r.client(), firstPage(r.pullsByUpdate("open")), bare[pullJSON])
	pulls, err := r.pulls(page, err)
	if err == nil && more != "" && len(pulls) > 0 {
		pulls, err = r.addOlderPulls(ctx, pulls, sha, known)
	}
	return slices.DeleteFunc(pulls, func(p Pull) bool { return !p.Open() || p.HeadSHA != sha }), err
}

func (r Repo) addOlderPulls(ctx context.Context, pulls []Pull, sha string, known []int) ([]Pull, error) {
	linked, err := list[pullJSON](ctx, r.client(), r.path("/commits/%s/pulls", escapeSegment(sha)))
	if err != nil {
		return nil, err
	}
	seen := func(number int) bool {
		return slices.ContainsFunc(pulls, func(p Pull) bool { return p.Number == number })
	}
	for _, p := range linked {
		// A commit is also linked to pull requests elsewhere in its network of forks.
		if p.Base.Repo.ID == pulls[0].RepoID && !seen(p.Number) {
			pulls = append(pulls, p.pull())
		}
	}
	for _, number := range known {
		if seen(number) {
			continue
		}
		p, err := r.Pull(ctx, number)
		if err == nil {
			pulls = append(pulls, p)
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return pulls, nil
}

func (r Repo) pullsByUpdate(state string) string {
	return r.path("/pulls?state=%s&sort=updated&direction=desc", state)
}

// pulls converts a listing, in which an update between two pages can repeat an entry.
func (r Repo) pulls(listed []pullJSON, err error) ([]Pull, error) {
	if err != nil {
		return nil, err
	}
	var pulls []Pull
	seen := make(map[int]bool, len(listed))
	for _, p := range listed {
		if err := r.checkID(p.Base.Repo.ID); err != nil {
			return nil, err
		}
		if !seen[p.Number] {
			seen[p.Number] = true
			pulls = append(pulls, p.pull())
		}
	}
	return pulls, nil
}
