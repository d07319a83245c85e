package cli

import (
	"context"
	"sync"

	"github.com/conclave/conclave/internal/client"
)

// signals tells of each event that matters, until stop is called. If the feed fails, polling is enough.
func signals(ctx context.Context, c *client.Client, matters func(client.FeedEvent) bool) (_ <-chan struct{}, stop func()) {
	var following sync.WaitGroup
	news := make(chan struct{}, 1)
	ctx, cancel := context.WithCancel(ctx)
	following.Go(func() {
		for event, err := range c.Follow(ctx, "") {
			if err == nil && (event.Reset || matters(event)) {
				select {
				case news <- struct{}{}:
				default:
				}
			}
		}
	})
	return news, func() {
		cancel()
		following.Wait()
	}
}
