package web

import (
	"context"
	"time"

	"github.com/conclave/conclave/internal/signin"
)

// An open page asks GitHub a little before a page load would have to, so that nobody waits for the answer.
const liveRecheck = signin.Recheck - 30*time.Second

// live streams the feed from now on. It replays nothing: an old notice names a repository by a name that may since
// have passed to another, and a page that has missed something loads itself again anyway.
func (c *Console) live(v *visit) error {
	secret := c.cookie(v, sessionCookie)
	v.Header.Del("Last-Event-ID")
	return c.Feed.Serve(v.w, v.Request, func(ctx context.Context) (func(string) bool, error) {
		viewer, err := c.sessions.Viewer(ctx, secret, liveRecheck)
		if err != nil {
			return nil, err
		}
		return func(name string) bool {
			covered := viewer.Covers(name)
			if !covered || !viewer.Person {
				return covered
			}
			repo, err := c.Repos.Known(ctx, name)
			return err == nil && repo != nil && viewer.Reads(repo.ID, repo.Name)
		}, nil
	})
}
