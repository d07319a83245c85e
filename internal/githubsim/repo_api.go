package githubsim

import (
	"cmp"
	"strings"
	"time"
)

type repoRef struct {
	ID       int64  `json:"id"`
	Name     string `json:"name"`
	FullName string `json:"full_name"`
	Private  bool   `json:"private"`
}

func (r *repo) ref() repoRef { return repoRef{r.id, r.name, r.fullName(), !r.public} }

func repoRefs(repos ...*repo) []repoRef { return mapped(repos, (*repo).ref) }

// RepoInfo is a repository as the API shows it.
type RepoInfo struct {
	repoRef
	Owner         User            `json:"owner"`
	HTMLURL       string          `json:"html_url"`
	URL           string          `json:"url"`
	CloneURL      string          `json:"clone_url"`
	Fork          bool            `json:"fork"`
	Archived      bool            `json:"archived"`
	HasIssues     bool            `json:"has_issues"`
	Visibility    string          `json:"visibility"`
	DefaultBranch string          `json:"default_branch"`
	CreatedAt     any             `json:"created_at"` // a time, but Unix seconds in a push event
	UpdatedAt     time.Time       `json:"updated_at"`
	PushedAt      any             `json:"pushed_at"`             // likewise
	Permissions   map[string]bool `json:"permissions,omitempty"` // of the signed-in user who asks
}

func (r *repo) fullName() string { return r.owner.Login + "/" + r.name }
func (r *repo) htmlURL() string  { return r.site + "/" + r.fullName() }
func (r *repo) apiURL() string   { return r.site + apiRoot + "/repos/" + r.fullName() }

func (r *repo) info() *RepoInfo {
	if r.deleted {
		return nil
	}
	visibility := "private"
	if r.public {
		visibility = "public"
	}
	return &RepoInfo{
		r.ref(), r.owner, r.htmlURL(), r.apiURL(), r.htmlURL() + ".git", r.parent != nil, r.archived, true, visibility,
		r.defaultBranch, r.created, r.updated, r.pushed, nil,
	}
}

// repoInfo adds what a signed-in user may do.
func (c *call) repoInfo(r *repo) *RepoInfo {
	info := r.info()
	if c.token.installation == nil {
		rank := accessRank[r.permission(c.token.login)]
		info.Permissions = map[string]bool{"pull": rank >= accessRank["read"], "push": rank >= accessRank["write"], "admin": rank >= accessRank["admin"]}
	}
	return info
}

func (c *call) getRepo() (any, error) { return c.repoInfo(c.repo), nil }

var rolePermission = map[string]string{"admin": "admin", "maintain": "write", "write": "write", "triage": "read", "read": "read", "none": "none"}

// SetRole gives a person the role admin, maintain, write, triage, read or none.
func (h *Repo) SetRole(login, role string) error {
	return h.act(func() error {
		if rolePermission[role] == "" {
			return invalid("%q is not a role", role)
		}
		h.repo.roles[strings.ToLower(login)] = role
		return nil
	})
}

func (r *repo) role(login string) string {
	role := cmp.Or(r.roles[strings.ToLower(login)], "none")
	switch {
	case strings.EqualFold(login, r.owner.Login):
		return "admin"
	case role == "none" && r.public:
		return "read"
	}
	return role
}

func (r *repo) permission(login string) string { return rolePermission[r.role(login)] }

// association misleads as GitHub's does: a reader is a collaborator, and an admin shows as a mere contributor.
func (r *repo) association(u User) string {
	switch role := r.roles[strings.ToLower(u.Login)]; {
	case u == r.owner:
		return "OWNER"
	case role == "admin":
		return "CONTRIBUTOR"
	case role == "" || role == "none":
		return "NONE"
	}
	return "COLLABORATOR"
}

func (c *call) getPermission() (any, error) {
	login := c.vars["login"]
	return struct {
		Permission string `json:"permission"`
		RoleName   string `json:"role_name"`
		User       User   `json:"user"`
	}{c.repo.permission(login), c.repo.role(login), c.user(login)}, nil
}
