package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/conclave/conclave/internal/wire"
)

// Announce has the server read a pull request from GitHub, and returns its thread.
func (c *Client) Announce(ctx context.Context, prURL string) (*wire.Thread, error) {
	return ask[wire.Thread](ctx, c, http.MethodPost, route("threads"), wire.AnnounceRequest{PRURL: prURL})
}

// Threads lists all the threads that match, without their long texts. The query's Page is not used.
func (c *Client) Threads(ctx context.Context, q wire.ThreadQuery) iter.Seq2[*wire.Thread, error] {
	filter := url.Values{"pr_url": {q.PRURL}, "repo": {q.Repo}, "state": {q.State}, "claimable": flag(q.Claimable)}
	return pages(ctx, c, route("threads"), filter,
		func(p *wire.Threads) ([]*wire.Thread, *string) { return p.Threads, p.NextCursor })
}

// Thread is one thread, whole.
func (c *Client) Thread(ctx context.Context, id string) (*wire.Thread, error) {
	return ask[wire.Thread](ctx, c, http.MethodGet, route("threads", id), nil)
}

// Events lists a thread's record, oldest first.
func (c *Client) Events(ctx context.Context, id string) iter.Seq2[wire.Link, error] {
	return pages(ctx, c, route("threads", id, "events"), nil,
		func(p *wire.Events) ([]wire.Link, *string) { return p.Events, p.NextCursor })
}

// Resolve ends the round's turns. It is not green.
func (c *Client) Resolve(ctx context.Context, id string, request wire.ResolveRequest) (*wire.Thread, error) {
	return ask[wire.Thread](ctx, c, http.MethodPost, route("threads", id, "resolve"), request)
}

// Dismiss closes a finding for good.
func (c *Client) Dismiss(ctx context.Context, id, finding string, request wire.DismissRequest) (*wire.Thread, error) {
	return ask[wire.Thread](ctx, c, http.MethodPost, route("threads", id, "findings", finding, "dismiss"), request)
}

// Override makes one head green, on the record.
func (c *Client) Override(ctx context.Context, id string, request wire.RulingRequest) (*wire.Thread, error) {
	return ask[wire.Thread](ctx, c, http.MethodPost, route("threads", id, "override"), request)
}

// Restart starts a fresh round on the same head.
func (c *Client) Restart(ctx context.Context, id string, request wire.RulingRequest) (*wire.Thread, error) {
	return ask[wire.Thread](ctx, c, http.MethodPost, route("threads", id, "review"), request)
}

// Place reserves the thread's next turn for a harness.
func (c *Client) Place(ctx context.Context, id string, request wire.PlacementRequest) (*wire.Placement, error) {
	return ask[wire.Placement](ctx, c, http.MethodPost, route("threads", id, "placements"), request)
}

// Placement is what became of a placement.
func (c *Client) Placement(ctx context.Context, id, placementID string) (*wire.Placement, error) {
	return ask[wire.Placement](ctx, c, http.MethodGet, route("threads", id, "placements", placementID), nil)
}

// RecordFix claims that a commit fixes some findings.
func (c *Client) RecordFix(ctx context.Context, id string, request wire.FixRequest) (*wire.Fix, error) {
	return ask[wire.Fix](ctx, c, http.MethodPost, route("threads", id, "fixes"), request)
}

// Reply answers a finding.
func (c *Client) Reply(ctx context.Context, id, finding string, request wire.ReplyRequest) (*wire.Reply, error) {
	return ask[wire.Reply](ctx, c, http.MethodPost, route("threads", id, "findings", finding, "replies"), request)
}
