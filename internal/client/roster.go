package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Invite makes a code with which one harness can join.
func (c *Client) Invite(ctx context.Context, grant thread.Grant) (*wire.Invite, error) {
	return ask[wire.Invite](ctx, c, http.MethodPost, route("invites"), grant)
}

// Join spends an invite.
func (c *Client) Join(ctx context.Context, request wire.JoinRequest) (*wire.Credential, error) {
	return ask[wire.Credential](ctx, c, http.MethodPost, route("join"), request)
}

// Me is the caller, as the server knows it.
func (c *Client) Me(ctx context.Context) (*wire.Harness, error) {
	return ask[wire.Harness](ctx, c, http.MethodGet, route("me"), nil)
}

// Harnesses lists who has joined, with or without those since revoked.
func (c *Client) Harnesses(ctx context.Context, revoked bool) iter.Seq2[wire.Harness, error] {
	return pages(ctx, c, route("harnesses"), url.Values{"revoked": flag(revoked)},
		func(p *wire.Harnesses) ([]wire.Harness, *string) { return p.Harnesses, p.NextCursor })
}

// Revoke removes a harness for good.
func (c *Client) Revoke(ctx context.Context, slug string) error {
	return c.tell(ctx, http.MethodDelete, route("harnesses", slug), nil)
}

// Rotate replaces a harness's token.
func (c *Client) Rotate(ctx context.Context, slug string) (*wire.Credential, error) {
	return ask[wire.Credential](ctx, c, http.MethodPost, route("harnesses", slug, "token"), nil)
}

// Halt stops work on a repository, or on all.
func (c *Client) Halt(ctx context.Context, request wire.HaltRequest) (*thread.Halt, error) {
	return ask[thread.Halt](ctx, c, http.MethodPost, route("halts"), request)
}

// Halts lists the halts in force.
func (c *Client) Halts(ctx context.Context) (*wire.Halts, error) {
	return ask[wire.Halts](ctx, c, http.MethodGet, route("halts"), nil)
}

// Resume lifts a halt.
func (c *Client) Resume(ctx context.Context, haltID string) error {
	return c.tell(ctx, http.MethodDelete, route("halts", haltID), nil)
}

// Audit has the server check every hash chain.
func (c *Client) Audit(ctx context.Context) (*wire.Audit, error) {
	return ask[wire.Audit](ctx, c, http.MethodGet, route("audit"), nil)
}
