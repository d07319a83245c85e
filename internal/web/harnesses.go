package web

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	harnessRows   = 100
	watchedRounds = 30 // the newest of each waiting state, in which failures are looked for
)

type harnessesView struct {
	Scores    *scoresView
	Admin     bool
	Harnesses []harnessRow
	More      string
	Roles     []thread.Role
}

type harnessRow struct {
	*wire.Harness
	Badge          badge
	Detail, Thread string // what it is doing or failed at, and where
	At             *time.Time
}

func (c *Console) harnessesPage(v *visit) (err error) {
	view := &harnessesView{Admin: v.viewer.Has(thread.RoleAdmin), Roles: thread.Roles}
	if view.Scores, err = c.scoresOf(v); err != nil {
		return err
	}
	if view.Admin {
		if err := c.listHarnesses(v, view); err != nil {
			return err
		}
	}
	return c.show(v, page{template: "harnesses", Title: "Harnesses", Tab: "harnesses", Live: "all", View: view})
}

func (c *Console) listHarnesses(v *visit, view *harnessesView) error {
	listed, err := c.Roster.Harnesses(v.Context(), v.viewer.Caller, wire.HarnessQuery{Page: wire.Page{Limit: harnessRows, Cursor: v.field("cursor")}})
	if err != nil {
		return err
	}
	activity, err := c.activity(v.Context(), v.viewer.Caller)
	if err != nil {
		return err
	}
	for i := range listed.Harnesses {
		h := &listed.Harnesses[i]
		row, busy := activity[h.Slug]
		switch {
		case h.PausedUntil != nil:
			row = harnessRow{Badge: badge{"warn", "pause", "Paused"}, Detail: "Quota spent; back", At: h.PausedUntil}
		case busy:
		case h.Connected:
			row.Badge = badge{"good", "check", "Connected"}
		case h.LastSeenAt == nil:
			row = harnessRow{Badge: badge{"quiet", "minus", "Offline"}, Detail: "Has not asked for a turn yet"}
		default:
			row = harnessRow{Badge: badge{"quiet", "minus", "Offline"}, Detail: "Last seen", At: h.LastSeenAt}
		}
		row.Harness = h
		view.Harnesses = append(view.Harnesses, row)
	}
	if listed.NextCursor != nil {
		view.More = address("/harnesses", "cursor", *listed.NextCursor)
	}
	return nil
}

// activity is, by slug, who holds a turn, and who has failed one in a waiting round and reviewed none of them since.
func (c *Console) activity(ctx context.Context, caller *roster.Caller) (map[string]harnessRow, error) {
	rows, latest := map[string]harnessRow{}, map[string]time.Time{}
	note := func(slug string, at time.Time, row harnessRow) {
		if at.After(latest[slug]) {
			latest[slug], rows[slug] = at, row
		}
	}
	for _, state := range []consensus.State{consensus.Open, consensus.Escalated} {
		found, _, err := c.Reviews.Find(ctx, caller, wire.ThreadQuery{State: string(state), Page: wire.Page{Limit: watchedRounds}})
		if err != nil {
			return nil, err
		}
		for _, j := range found {
			name := fmt.Sprintf("%s#%d", j.Pull.Repo, j.Pull.Number)
			for _, r := range j.Reviews {
				note(r.Harness, r.At, harnessRow{})
			}
			for _, f := range j.Turns.Failures {
				detail := fmt.Sprintf("%s on %s: %s", render.Count(f.Count, "failed turn"), name, f.Reason)
				note(f.Harness, f.At, harnessRow{Badge: badge{"bad", "alert", "Failing"}, Detail: strings.TrimSuffix(detail, ": "), Thread: j.ID()})
			}
			if live := j.Turns.Live; live != nil {
				note(live.Harness, live.ExpiresAt, harnessRow{Badge: badge{"busy", "clock", "Reviewing"}, Detail: name, Thread: j.ID()})
			}
		}
	}
	for slug, row := range rows {
		if row.Thread == "" {
			delete(rows, slug)
		}
	}
	return rows, nil
}

type invitedView struct {
	*wire.Invite
	Family, URL string
}

// invite answers with the page itself: the code is shown once, and belongs in no address.
func (c *Console) invite(v *visit) error {
	list := func(name string) []string { return strings.Fields(strings.ReplaceAll(v.field(name), ",", " ")) }
	grant := thread.Grant{Family: strings.ToLower(v.field("family")), Repos: list("repos"), Logins: list("github_logins"), Parent: v.field("parent")}
	for _, role := range v.Form["role"] {
		grant.Roles = append(grant.Roles, thread.Role(role))
	}
	made, err := c.Roster.Invite(v.Context(), v.viewer.Caller, grant)
	if err != nil {
		return c.done(v, "/harnesses", "", err)
	}
	return c.show(v, page{template: "invited", Title: "Invite", Tab: "harnesses", View: invitedView{made, grant.Family, c.PublicURL}})
}

func (c *Console) revoke(v *visit) error {
	return c.done(v, "/harnesses", "revoked", c.Roster.Revoke(v.Context(), v.viewer.Caller, v.pathPart("slug")))
}

func (c *Console) halt(v *visit) error {
	_, err := c.Halt(v.Context(), v.viewer.Caller, wire.HaltRequest{Repo: v.field("repo"), Reason: v.field("reason")})
	return c.done(v, "/harnesses", "halted", err)
}

func (c *Console) resume(v *visit) error {
	return c.done(v, "/harnesses", "resumed", c.Roster.Resume(v.Context(), v.viewer.Caller, v.pathPart("id")))
}
