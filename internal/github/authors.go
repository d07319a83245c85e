package github

import (
	"context"
	"slices"
)

// maxListedCommits is where GitHub stops listing a pull request's commits.
const maxListedCommits = 250

// Authors is who the commits of a pull request name.
type Authors struct {
	// Logins are the authors and committers, sorted. A commit that GitHub made itself has the committer web-flow.
	Logins []string
	// Verified says that every commit was listed, has a verified signature, and names two accounts. Without it, Logins
	// is only what the commits claim.
	Verified bool
	// Head is the last commit listed, to tell whether a push came in between.
	Head string
}

// CommitAuthors reads who made a pull request's commits.
func (r Repo) CommitAuthors(ctx context.Context, number int) (Authors, error) {
	commits, err := list[struct {
		SHA       string   `json:"sha"`
		Author    userJSON `json:"author"`
		Committer userJSON `json:"committer"`
		Commit    struct {
			Verification struct {
				Verified bool `json:"verified"`
			} `json:"verification"`
		} `json:"commit"`
	}](ctx, r.client(), r.path("/pulls/%d/commits", number))
	authors := Authors{Verified: len(commits) > 0 && len(commits) < maxListedCommits}
	for _, c := range commits {
		authors.Head = c.SHA
		for _, login := range []string{c.Author.Login, c.Committer.Login} {
			authors.Verified = authors.Verified && login != "" && c.Commit.Verification.Verified
			if login != "" {
				authors.Logins = append(authors.Logins, login)
			}
		}
	}
	slices.Sort(authors.Logins)
	authors.Logins = slices.Compact(authors.Logins)
	return authors, err
}
