package githubsim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

type installation struct {
	id             int64
	account        User
	permissions    Permissions
	repos          []*repo
	created        time.Time
	updated        time.Time
	suspended      *time.Time
	throttle       Throttle
	throttledUntil time.Time
}

type installationJSON struct {
	ID                  int64       `json:"id"`
	Account             User        `json:"account"`
	AppID               int64       `json:"app_id"`
	AppSlug             string      `json:"app_slug"`
	TargetID            int64       `json:"target_id"`
	TargetType          string      `json:"target_type"`
	RepositorySelection string      `json:"repository_selection"`
	HTMLURL             string      `json:"html_url"`
	Permissions         Permissions `json:"permissions"`
	Events              []string    `json:"events"`
	CreatedAt           time.Time   `json:"created_at"`
	UpdatedAt           time.Time   `json:"updated_at"`
	SuspendedAt         *time.Time  `json:"suspended_at"`
}

func (s *Sim) installationJSON(in *installation) installationJSON {
	return installationJSON{
		in.id, in.account, s.app.ID, s.app.Slug, in.account.ID, in.account.Type, "selected",
		fmt.Sprintf("%s/settings/installations/%d", s.url, in.id), in.permissions, s.app.Events, in.created, in.updated, in.suspended,
	}
}

func (s *Sim) installation(id int64) (*installation, error) {
	return find(s.installations, func(in *installation) bool { return in.id == id })
}

func (s *Sim) installationOn(account string) (*installation, error) {
	return find(s.installations, func(in *installation) bool { return strings.EqualFold(in.account.Login, account) })
}

// install gives the App a repository, through a new installation (with the id, unless 0) if its owner has none.
func (s *Sim) install(r *repo, id int64, actor string) {
	if r.installation != nil {
		return
	}
	in, _ := s.installationOn(r.owner.Login)
	if id != 0 {
		in, _ = s.installation(id)
	}
	if in != nil {
		r.installation, in.repos = in, append(in.repos, r)
		s.emitInstallation(in, "installation_repositories", actor, event{Action: "added", Added: repoRefs(r), Removed: repoRefs()})
		return
	}
	if id == 0 {
		id = s.nextID()
	}
	in = &installation{id: id, account: r.owner, permissions: s.app.Permissions, repos: []*repo{r}, created: s.stamp()}
	r.installation, s.installations = in, append(s.installations, in)
	s.emitInstallation(in, "installation", actor, event{Action: "created", Repositories: repoRefs(r)})
}

func (s *Sim) removeFromInstallation(r *repo, actor string) {
	if in := r.installation; in != nil {
		r.installation, in.repos = nil, slices.DeleteFunc(in.repos, func(other *repo) bool { return other == r })
		s.emitInstallation(in, "installation_repositories", actor, event{Action: "removed", Added: repoRefs(), Removed: repoRefs(r)})
	}
}

// Install adds the repository to its owner's installation, installing the App first if need be.
func (h *Repo) Install() error {
	return h.act(func() error { h.sim.install(h.repo, 0, h.actor); return nil })
}

// RemoveFromInstallation takes this repository from the App, which stays installed.
func (h *Repo) RemoveFromInstallation() error {
	return h.act(func() error { h.sim.removeFromInstallation(h.repo, h.actor); return nil })
}

// InstallationID is 0 while the App does not have the repository.
func (h *Repo) InstallationID() int64 {
	defer h.sim.lock()()
	if h.repo.installation == nil {
		return 0
	}
	return h.repo.installation.id
}

func (s *Sim) changeInstallation(id int64, action string, change func(*installation)) error {
	defer s.lock()()
	in, err := s.installation(id)
	if err != nil {
		return fmt.Errorf("installation %d: %w", id, err)
	}
	change(in)
	s.emitInstallation(in, "installation", Maintainer, event{Action: action, Repositories: repoRefs(in.repos...)})
	return nil
}

// Uninstall removes an installation and kills its tokens.
func (s *Sim) Uninstall(id int64) error {
	return s.changeInstallation(id, "deleted", func(in *installation) {
		s.installations = slices.DeleteFunc(s.installations, func(other *installation) bool { return other == in })
		for _, r := range in.repos {
			r.installation = nil
		}
		for secret, t := range s.tokens {
			if t.installation == in {
				delete(s.tokens, secret)
			}
		}
	})
}

// Suspend refuses an installation's calls and stops its deliveries.
func (s *Sim) Suspend(id int64) error {
	return s.changeInstallation(id, "suspend", func(in *installation) { in.suspended = new(s.stamp()) })
}

// Unsuspend undoes Suspend.
func (s *Sim) Unsuspend(id int64) error {
	return s.changeInstallation(id, "unsuspend", func(in *installation) { in.suspended = nil })
}

// SetPermissions replaces what an installation has accepted. Existing tokens lose what it loses and gain nothing.
func (s *Sim) SetPermissions(id int64, granted Permissions) error {
	return s.changeInstallation(id, "new_permissions_accepted", func(in *installation) { in.permissions = withMetadata(granted) })
}

func (c *call) listInstallations() (any, error) {
	return mapped(page(c, c.installations), c.installationJSON), nil
}

func (c *call) getInstallation() (any, error) {
	in, err := c.installation(c.number("id"))
	if account := c.vars["account"]; account != "" {
		in, err = c.installationOn(account)
	}
	if err != nil {
		return nil, err
	}
	return c.installationJSON(in), nil
}

func (c *call) getRepoInstallation() (any, error) {
	if c.repo.installation == nil {
		return nil, errNotFound
	}
	return c.installationJSON(c.repo.installation), nil
}

func (c *call) listInstallationRepos() (any, error) {
	if c.token.installation == nil {
		return nil, refuse(403, "You must authenticate with an installation access token in order to list repositories for an installation.")
	}
	return c.repoList(c.token.installation), nil
}

func (c *call) repoList(in *installation) any {
	repos := filter(in.repos, c.token.covers)
	return struct {
		TotalCount   int         `json:"total_count"`
		Selection    string      `json:"repository_selection"`
		Repositories []*RepoInfo `json:"repositories"`
	}{len(repos), "selected", mapped(page(c, repos), c.repoInfo)}
}
