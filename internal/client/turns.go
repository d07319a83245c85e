package client

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/conclave/conclave/internal/wire"
)

// Next claims any turn that is on offer. It returns nil if none came within the wait.
func (c *Client) Next(ctx context.Context, request wire.NextRequest) (*wire.Turn, error) {
	return call[wire.Turn](ctx, c, http.MethodPost, route("turns", "next"), request)
}

// Claim takes the turn on one thread.
func (c *Client) Claim(ctx context.Context, threadID string, request wire.ClaimRequest) (*wire.Turn, error) {
	return ask[wire.Turn](ctx, c, http.MethodPost, route("threads", threadID, "claim"), request)
}

// Diff is a turn's unified diff, as GitHub gives it.
func (c *Client) Diff(ctx context.Context, turnID string) ([]byte, error) {
	return c.fetch(ctx, http.MethodGet, route("turns", turnID, "diff"), nil)
}

// UploadPack sends a turn's repository a request in version 2 of git's protocol. The caller closes the answer.
func (c *Client) UploadPack(ctx context.Context, turnID string, request []byte) (io.ReadCloser, error) {
	response, err := c.open(ctx, http.MethodPost, route("turns", turnID, "repo.git", "git-upload-pack"), bytes.NewReader(request), http.Header{
		"Content-Type": {"application/x-git-upload-pack-request"},
		"Accept":       {"application/x-git-upload-pack-result"},
		"Git-Protocol": {"version=2"},
		"User-Agent":   {"git/2.0 (conclave)"}, // it is passed on, and git hosts know a git client by how this starts
	})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Heartbeat renews a turn's lease.
func (c *Client) Heartbeat(ctx context.Context, turnID string) (*wire.Heartbeat, error) {
	return ask[wire.Heartbeat](ctx, c, http.MethodPost, route("turns", turnID, "heartbeat"), nil)
}

// Release gives a turn back.
func (c *Client) Release(ctx context.Context, turnID string, request wire.ReleaseRequest) error {
	return c.tell(ctx, http.MethodPost, route("turns", turnID, "release"), request)
}

// Submit ends a turn with its kind's submission, typed or as json.RawMessage. Sending the same one again is safe.
func (c *Client) Submit(ctx context.Context, turnID string, submission any) (*wire.Submitted, error) {
	return ask[wire.Submitted](ctx, c, http.MethodPost, route("turns", turnID, "submit"), submission)
}
