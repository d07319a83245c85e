package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/conclave/conclave/internal/wire"
)

// StartHunt has a repository searched for defects.
func (c *Client) StartHunt(ctx context.Context, request wire.HuntRequest) (*wire.Hunt, error) {
	return ask[wire.Hunt](ctx, c, http.MethodPost, route("hunts"), request)
}

// Hunt is one hunt.
func (c *Client) Hunt(ctx context.Context, id string) (*wire.Hunt, error) {
	return ask[wire.Hunt](ctx, c, http.MethodGet, route("hunts", id), nil)
}

// Hunts lists the hunts of one repository, or of all for "", newest first.
func (c *Client) Hunts(ctx context.Context, repo string) iter.Seq2[*wire.Hunt, error] {
	return pages(ctx, c, route("hunts"), url.Values{"repo": {repo}},
		func(p *wire.Hunts) ([]*wire.Hunt, *string) { return p.Hunts, p.NextCursor })
}

// FindingsOf lists one hunt's findings, in their hunter's order.
func (c *Client) FindingsOf(ctx context.Context, id string) iter.Seq2[*wire.HuntFinding, error] {
	return pages(ctx, c, route("hunts", id, "findings"), nil, splitFindings)
}

// Findings lists all the hunted findings that match, newest first. The query's Page is not used.
func (c *Client) Findings(ctx context.Context, q wire.FindingQuery) iter.Seq2[*wire.HuntFinding, error] {
	return pages(ctx, c, route("findings"), url.Values{"repo": {q.Repo}, "stage": {q.Stage}, "attention": flag(q.Attention)}, splitFindings)
}

func splitFindings(p *wire.HuntFindings) ([]*wire.HuntFinding, *string) {
	return p.Findings, p.NextCursor
}

// RetryFinding takes a finding that is an error back to the step that failed.
func (c *Client) RetryFinding(ctx context.Context, id string) (*wire.HuntFinding, error) {
	return ask[wire.HuntFinding](ctx, c, http.MethodPost, route("findings", id, "retry"), nil)
}

// ReleaseFinding lets a held finding be filed.
func (c *Client) ReleaseFinding(ctx context.Context, id string) (*wire.HuntFinding, error) {
	return ask[wire.HuntFinding](ctx, c, http.MethodPost, route("findings", id, "release"), nil)
}

// DismissFinding takes a hunted finding off the list of those that need attention.
func (c *Client) DismissFinding(ctx context.Context, id, reason string) (*wire.HuntFinding, error) {
	return ask[wire.HuntFinding](ctx, c, http.MethodPost, route("findings", id, "dismiss"), wire.DismissRequest{Reason: reason})
}
