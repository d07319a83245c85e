package thread

import (
	"slices"
	"strings"
	"time"
)

// Roster is who has joined, revoked harnesses included, and what is halted.
type Roster struct {
	Harnesses map[string]*Harness `json:"harnesses,omitempty"` // by slug
	Halts     []Halt              `json:"halts,omitempty"`
}

// Halt stops work on one repository, or on all when Repo is empty.
type Halt struct {
	ID     string    `json:"id"`
	Repo   string    `json:"repo,omitempty"`
	RepoID int64     `json:"repo_id,omitempty"` // where known, so that a rename does not end the halt
	Reason string    `json:"reason"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
}

// HaltOn is the halt in force on a repository, or nil.
func (r *Roster) HaltOn(repoID int64, repo string) *Halt {
	for i := range r.Halts {
		if h := &r.Halts[i]; h.Repo == "" || strings.EqualFold(h.Repo, repo) || h.RepoID != 0 && h.RepoID == repoID {
			return h
		}
	}
	return nil
}

// CheckRunning refuses work on a halted repository.
func (r *Roster) CheckRunning(repoID int64, repo string) error {
	if halt := r.HaltOn(repoID, repo); halt != nil {
		return Refuse(Halted, "an admin has halted work here (%s); try again once it is resumed", halt.Reason)
	}
	return nil
}

// IsRevoked reports whether the slug belongs to a revoked harness.
func (r *Roster) IsRevoked(slug string) bool {
	h := r.Harnesses[slug]
	return h != nil && h.Revoked
}

// Separate reports whether a harness is none of the authors, nor an ancestor or a descendant of one.
func (r *Roster) Separate(slug string, authors []string) bool {
	return !slices.ContainsFunc(authors, func(author string) bool {
		return r.descends(slug, author) || r.descends(author, slug)
	})
}

// descends follows parents, which cannot loop: a parent joined before its child.
func (r *Roster) descends(slug, ancestor string) bool {
	for slug != ancestor {
		h := r.Harnesses[slug]
		if h == nil || h.Parent == "" {
			return false
		}
		slug = h.Parent
	}
	return true
}

// WritingAs lists, in order, the harnesses that use any of the GitHub logins, which are in lower case.
func (r *Roster) WritingAs(logins ...string) []string {
	var slugs []string
	for slug, h := range r.Harnesses {
		if slices.ContainsFunc(h.Logins, func(login string) bool { return slices.Contains(logins, login) }) {
			slugs = append(slugs, slug)
		}
	}
	slices.Sort(slugs)
	return slugs
}

// IsPerson reports whether a GitHub login is neither a bot's nor a harness's, and so could be a maintainer's.
func (r *Roster) IsPerson(login string) bool {
	return !strings.HasSuffix(login, "[bot]") && len(r.WritingAs(strings.ToLower(login))) == 0
}

// Families lists, in order, the families with a reviewer that may judge these authors' work on a repository.
func (r *Roster) Families(repo string, authors []string) []string {
	var families []string
	for _, h := range r.Harnesses {
		if !h.Revoked && !slices.Contains(families, h.Family) && h.Has(RoleReviewer) && h.Covers(repo) && r.Separate(h.Slug, authors) {
			families = append(families, h.Family)
		}
	}
	slices.Sort(families)
	return families
}
