package github

import (
	"context"
	"net/http"
	"time"
)

// AppInfo is the App as registered.
type AppInfo struct {
	ID          int64             `json:"id"`
	Slug        string            `json:"slug"`
	Name        string            `json:"name"`
	URL         string            `json:"html_url"`
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
	// ServerTime is GitHub's clock, in whole seconds.
	ServerTime time.Time `json:"-"`
}

// Info reads the App's registration.
func (a *App) Info(ctx context.Context) (AppInfo, error) {
	var info AppInfo
	ans, err := a.self.do(ctx, request{method: http.MethodGet, path: "app"}, into(&info))
	if err != nil {
		return AppInfo{}, err
	}
	info.ServerTime = serverTime(ans.header)
	a.slug.Store(&info.Slug)
	return info, nil
}

// BotLogin is the author of everything that the App posts. GitHub is asked once.
func (a *App) BotLogin(ctx context.Context) (string, error) {
	if a.slug.Load() == nil {
		if _, err := a.Info(ctx); err != nil {
			return "", err
		}
	}
	return *a.slug.Load() + "[bot]", nil
}

// Installation is the App on one account.
type Installation struct {
	ID      int64
	Account string
	// Permissions are those that the account has accepted, which can lag behind the App's.
	Permissions map[string]string
	Events      []string
	Suspended   bool
	CreatedAt   time.Time
}

type installationJSON struct {
	ID          int64             `json:"id"`
	Account     userJSON          `json:"account"`
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
	SuspendedAt *time.Time        `json:"suspended_at"`
	CreatedAt   time.Time         `json:"created_at"`
}

func (i installationJSON) installation() Installation {
	return Installation{
		ID: i.ID, Account: i.Account.Login, Permissions: i.Permissions, Events: i.Events,
		Suspended: i.SuspendedAt != nil, CreatedAt: i.CreatedAt,
	}
}

// Installations lists them all, suspended ones too.
func (a *App) Installations(ctx context.Context) ([]Installation, error) {
	all, err := list[installationJSON](ctx, a.self, "app/installations")
	return each(all, installationJSON.installation), err
}

// InstallationFor finds the installation that covers "owner/name". Without one it returns ErrNotFound.
func (a *App) InstallationFor(ctx context.Context, fullName string) (Installation, error) {
	found, err := get[installationJSON](ctx, a.self, "repos/"+escapePath(fullName)+"/installation")
	return found.installation(), err
}

// Repositories lists what an installation covers.
func (a *App) Repositories(ctx context.Context, installation int64) ([]RepoInfo, error) {
	type page struct {
		Repositories []RepoInfo `json:"repositories"`
	}
	return listWithin(ctx, a.installation(installation), "installation/repositories",
		func(p page) []RepoInfo { return p.Repositories })
}
