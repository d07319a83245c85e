package client

import (
	"context"
	"io"
	"net/http"

	"github.com/conclave/conclave/internal/wire"
)

// Export streams a backup, with no time limit. The caller closes it.
func (c *Client) Export(ctx context.Context) (io.ReadCloser, error) {
	response, err := c.open(ctx, http.MethodGet, route("export"), nil, nil) //nolint:bodyclose // the caller does
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Prune counts or removes old threads. It has no time limit, since the server reads its whole store.
func (c *Client) Prune(ctx context.Context, request wire.PruneRequest) (*wire.Pruned, error) {
	unhurried := *c
	unhurried.timeout = 0
	return ask[wire.Pruned](ctx, &unhurried, http.MethodPost, route("prune"), request)
}
