package client

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/conclave/conclave/internal/wire"
)

// FeedEvent is one entry of the live feed.
type FeedEvent struct {
	ID    string // resumes the feed after this event
	Reset bool   // events were missed: read afresh whatever matters. There is no notice
	wire.Notice
}

// Follow yields the live feed after the event with that id, or from now if it is empty. A broken connection is
// resumed where it stopped. It ends only with an error: the context's, or one that another try would not mend.
func (c *Client) Follow(ctx context.Context, after string) iter.Seq2[FeedEvent, error] {
	return func(yield func(FeedEvent, error) bool) {
		var backoff Backoff
		for cursor := after; ; {
			err := c.stream(ctx, &cursor, func(event FeedEvent) bool {
				backoff = Backoff{}
				return yield(event, nil)
			})
			if err == nil {
				return
			}
			if Transient(err) {
				err = backoff.Wait(ctx, err)
			}
			if err != nil {
				yield(FeedEvent{}, err)
				return
			}
		}
	}
}

// stream reads one connection, moving the cursor past each whole event. It returns nil once deliver has had enough.
func (c *Client) stream(ctx context.Context, cursor *string, deliver func(FeedEvent) bool) error {
	header := http.Header{"Accept": {"text/event-stream"}}
	if *cursor != "" {
		header.Set("Last-Event-ID", *cursor)
	}
	response, err := c.open(ctx, http.MethodGet, route("events"), nil, header)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	event, data := FeedEvent{ID: *cursor}, ""
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		field, value, _ := strings.Cut(lines.Text(), ":")
		switch value = strings.TrimPrefix(value, " "); {
		case field == "id":
			event.ID = value
		case field == "event":
			event.Reset = value == "reset"
		case field == "data":
			data += value + "\n"
		case lines.Text() == "":
			if data != "" && !event.Reset {
				if err := json.Unmarshal([]byte(data), &event.Notice); err != nil {
					return fmt.Errorf("read the event feed: %w", err)
				}
			}
			if *cursor = event.ID; (data != "" || event.Reset) && !deliver(event) {
				return nil
			}
			event, data = FeedEvent{ID: *cursor}, ""
		}
	}
	if err = lines.Err(); err == nil {
		err = io.ErrUnexpectedEOF
	}
	return &UnreachableError{Server: c.base, Err: err}
}
