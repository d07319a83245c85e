package thread

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Role is something that a harness may do, on every repository in its scope.
type Role string

// The roles.
const (
	RoleReviewer     Role = "reviewer"
	RoleAdvisor      Role = "advisor"
	RoleAuthor       Role = "author"
	RoleHunter       Role = "hunter"
	RoleValidator    Role = "validator"
	RoleFixer        Role = "fixer"
	RoleOrchestrator Role = "orchestrator"
	RoleViewer       Role = "viewer"
	RoleAdmin        Role = "admin"
)

// Roles lists them.
var Roles = []Role{
	RoleReviewer, RoleAdvisor, RoleAuthor, RoleHunter, RoleValidator, RoleFixer, RoleOrchestrator, RoleViewer, RoleAdmin,
}

// Grant is what an invite gives to the harness that joins with it.
type Grant struct {
	Family string   `json:"family" jsonschema:"the model behind the harness; a family is one voice"`
	Repos  []string `json:"repos" jsonschema:"globs such as acme/*; the harness can read all the code that they match"`
	Roles  []Role   `json:"roles,omitempty" jsonschema:"reviewer, unless given"`
	Logins []string `json:"github_logins,omitempty" jsonschema:"the GitHub accounts that it writes code as"`
	Parent string   `json:"parent,omitempty" jsonschema:"the harness that runs this one"`

	// RepoIDs is not nil for a person, who reads exactly these repositories, whatever they are called. Repos then
	// holds their names in lower case. Both are sorted.
	RepoIDs []int64 `json:"-"`
}

// Harness is a participant that has joined.
type Harness struct {
	Slug string `json:"slug"`
	Grant
	TokenHash   string    `json:"token_hash"`
	JoinedAt    time.Time `json:"joined_at"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	Revoked     bool      `json:"revoked,omitempty"`
}

// Has reports whether the grant includes a role. An admin is also an orchestrator and a viewer.
func (g *Grant) Has(role Role) bool {
	implied := role == RoleOrchestrator || role == RoleViewer
	return slices.Contains(g.Roles, role) || implied && slices.Contains(g.Roles, RoleAdmin)
}

// Takes reports whether the grant's roles include that kind of turn.
func (g *Grant) Takes(kind Kind) bool {
	switch kind {
	case KindReview:
		return g.Has(RoleReviewer) || g.Has(RoleAdvisor)
	case KindHunt:
		return g.Has(RoleHunter)
	case KindValidate:
		return g.Has(RoleValidator)
	case KindFix:
		return g.Has(RoleFixer)
	}
	return false
}

// CoversAll reports whether every repository is in scope.
func (g *Grant) CoversAll() bool { return slices.Contains(g.Repos, "*/*") }

// Covers reports whether the repository, named OWNER/NAME in any letter case, is in scope. Given a glob, it
// reports whether all that the glob matches is.
func (g *Grant) Covers(repo string) bool {
	repo = strings.ToLower(repo)
	if g.RepoIDs != nil {
		_, found := slices.BinarySearch(g.Repos, repo)
		return found
	}
	return slices.ContainsFunc(g.Repos, func(glob string) bool {
		matched, _ := path.Match(glob, repo) // Normalize has refused malformed globs
		return matched
	})
}

// Reads is Covers for a repository whose id is known. A person who can read the one that has a name now does not
// get to read those that had it before.
func (g *Grant) Reads(repoID int64, repo string) bool {
	if g.RepoIDs == nil {
		return g.Covers(repo)
	}
	_, found := slices.BinarySearch(g.RepoIDs, repoID)
	return found
}

// Paused reports whether the harness has said that its quota is spent.
func (h *Harness) Paused(now time.Time) bool { return now.Before(h.PausedUntil) }

var (
	namePattern  = regexp.MustCompile(`^[a-z0-9-]{1,39}$`)
	globPattern  = regexp.MustCompile(`^[a-z0-9_.*-]+/[a-z0-9_.*-]+$`)
	loginPattern = regexp.MustCompile(`^[a-z0-9_-]+(\[bot\])?$`)
)

// CheckName refuses what cannot be a slug or a family.
func CheckName(field, name string) error {
	if !namePattern.MatchString(name) {
		return Invalidf(field, "must be 1 to 39 of a-z, 0-9 and -")
	}
	return nil
}

// NormalizeLogin lowers the case of a GitHub login and drops a leading @, or refuses it.
func NormalizeLogin(field string, login *string) error {
	*login = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(*login), "@"))
	if len(strings.TrimSuffix(*login, "[bot]")) > maxGitHubName || !loginPattern.MatchString(*login) {
		return Invalidf(field, "must be a GitHub login, such as octocat or my-agent[bot]")
	}
	return nil
}

// Normalize puts a grant in the form that is stored, or refuses it.
func (g *Grant) Normalize() error {
	if err := CheckName("family", g.Family); err != nil {
		return err
	}
	if len(g.Repos) == 0 {
		return Invalidf("repos", "must name at least one repository or glob, such as acme/*")
	}
	for i, glob := range g.Repos {
		if glob = strings.ToLower(strings.TrimSpace(glob)); glob == "*" || glob == "**" {
			glob = "*/*"
		}
		if overlong(glob) || !globPattern.MatchString(glob) {
			return Invalidf(fmt.Sprintf("repos[%d]", i), "must be OWNER/NAME, where * is a wildcard")
		}
		g.Repos[i] = glob
	}
	for i := range g.Logins {
		if err := NormalizeLogin(fmt.Sprintf("github_logins[%d]", i), &g.Logins[i]); err != nil {
			return err
		}
	}
	if len(g.Roles) == 0 {
		g.Roles = []Role{RoleReviewer}
	}
	for i := range g.Roles {
		if err := OneOf(fmt.Sprintf("roles[%d]", i), &g.Roles[i], Roles); err != nil {
			return err
		}
	}
	if g.Has(RoleReviewer) && g.Has(RoleAdvisor) {
		return Invalidf("roles", "cannot hold both reviewer and advisor: an advisor has no voice")
	}
	return nil
}
