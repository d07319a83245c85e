package roster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const inviteLife = 7 * 24 * time.Hour

var reservedSlugs = []string{"admin", "conclave", "github", "github-action"}

type invite struct {
	Grant     thread.Grant `json:"grant"`
	By        string       `json:"by"`
	ExpiresAt time.Time    `json:"expires_at"`
}

func inviteKey(code string) string { return key + "/invite/" + digest(strings.TrimSpace(code)) }

func describe(g *thread.Grant) string {
	return fmt.Sprintf("family=%s repos=%v roles=%v github_logins=%v parent=%s", g.Family, g.Repos, g.Roles, g.Logins, g.Parent)
}

// Invite makes a code that one harness can join with. Nobody grants a wider scope than their own.
func (s *Service) Invite(ctx context.Context, caller *Caller, grant thread.Grant) (*wire.Invite, error) {
	if err := cmp.Or(caller.Require(thread.RoleAdmin), grant.Normalize(), caller.requireAdminOver(grant.Repos...)); err != nil {
		return nil, err
	}
	made := &wire.Invite{Code: newSecret("invite")}
	return made, s.change(ctx, caller, func(r *record, c *store.Commit, now time.Time) (thread.Event, error) {
		if grant.Parent != "" && r.Roster.Harnesses[grant.Parent] == nil {
			return thread.Event{}, thread.Invalidf("parent", "must be the slug of a harness that has joined")
		}
		made.ExpiresAt = now.Add(inviteLife)
		return thread.Event{Type: "harness.invited", Detail: describe(&grant)},
			c.Save(inviteKey(made.Code), invite{Grant: grant, By: caller.Slug, ExpiresAt: made.ExpiresAt})
	})
}

// Join spends an invite. A refusal leaves it unspent.
func (s *Service) Join(ctx context.Context, req wire.JoinRequest) (*wire.Credential, error) {
	if err := thread.CheckName("slug", req.Slug); err != nil {
		return nil, err
	}
	if slices.Contains(reservedSlugs, req.Slug) {
		return nil, thread.Refuse(thread.SlugReserved, "%s is reserved; choose another slug", req.Slug)
	}
	credential := &wire.Credential{Slug: req.Slug, Token: newSecret("token")}
	return credential, s.change(ctx, nil, func(r *record, c *store.Commit, now time.Time) (thread.Event, error) {
		in, version, err := store.Load[invite](ctx, s.store, inviteKey(req.Code))
		switch {
		case err != nil:
			return thread.Event{}, fmt.Errorf("read the invite: %w", err)
		case !now.Before(in.ExpiresAt), r.Roster.IsRevoked(in.By):
			return thread.Event{}, thread.Refuse(thread.InviteInvalid, "the invite is unknown, used or expired; ask an admin for a new one")
		case r.Roster.Harnesses[req.Slug] != nil:
			return thread.Event{}, thread.Refuse(thread.SlugTaken, "%s is taken, or was once; choose another slug", req.Slug)
		case r.Roster.Harnesses == nil:
			r.Roster.Harnesses = map[string]*thread.Harness{}
		}
		r.Roster.Harnesses[req.Slug] = &thread.Harness{Slug: req.Slug, Grant: in.Grant, TokenHash: digest(credential.Token), JoinedAt: now}
		c.Expect(inviteKey(req.Code), version)
		c.Deletes = append(c.Deletes, inviteKey(req.Code))
		if len(in.Grant.Logins) > 0 { // it may be an author of threads that are already here
			c.Add(jobs.Mark(jobs.Refresh, "", jobs.Everything, now))
		}
		return thread.Event{Type: "harness.joined", Actor: req.Slug, Harness: req.Slug, Detail: describe(&in.Grant)}, nil
	})
}
