package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/goccy/go-json"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Head is the last link of a chain.
type Head struct {
	Seq  int    `json:"seq"`
	Hash string `json:"hash"`
}

// link keeps its event as the very bytes that were hashed, so that the hash outlives changes to thread.Event.
type link struct {
	Event json.RawMessage `json:"event"`
	Prev  string          `json:"prev"`
	Hash  string          `json:"hash"`
}

func linkKey(chain string, seq int) string {
	const padding = "00000000"
	digits := strconv.Itoa(seq)
	return chain + "/event/" + padding[min(len(digits), len(padding)):] + digits
}

func hash(chain string, seq int, prev string, event []byte) string {
	text := make([]byte, 0, 1024) // on the stack
	for _, line := range []string{chain, strconv.Itoa(seq), prev} {
		text = append(append(text, line...), '\n')
	}
	sum := sha256.Sum256(append(text, event...))
	return hex.EncodeToString(sum[:])
}

func (h *Head) extend(c *store.Commit, chain string, e *thread.Event) error {
	event, err := wire.Encode(e)
	if err != nil {
		return err
	}
	next := link{Event: event, Prev: h.Hash, Hash: hash(chain, h.Seq+1, h.Hash, event)}
	h.Seq, h.Hash = h.Seq+1, next.Hash
	return c.Save(linkKey(chain, h.Seq), &next)
}

func readLinks(ctx context.Context, s store.Store, chain string, after, last int) ([]store.Record, error) {
	var keys []string
	for seq := after + 1; seq <= last; seq++ {
		keys = append(keys, linkKey(chain, seq))
	}
	return s.Get(ctx, keys...)
}

// Events reads a page of the record's chain.
func (d *Doc[T]) Events(ctx context.Context, s store.Store, page wire.Page) (*wire.Events, error) {
	size, err := page.Size()
	if err != nil {
		return nil, err
	}
	after, err := strconv.Atoi("0" + page.Cursor)
	if err != nil || after > d.Head.Seq {
		return nil, wire.ErrBadCursor
	}
	last := min(after+size, d.Head.Seq)
	records, err := readLinks(ctx, s, d.Key, after, last)
	if err != nil {
		return nil, fmt.Errorf("read the events of %s: %w", d.Key, err)
	}
	events := &wire.Events{Events: make([]wire.Link, len(records))}
	for i, record := range records {
		var stored link
		if err := store.Decode(record.Value, &stored); err != nil {
			return nil, fmt.Errorf("read event %d of %s: %w", after+i+1, d.Key, err)
		}
		events.Events[i] = wire.Link{Seq: after + i + 1, PrevHash: stored.Prev, Hash: stored.Hash}
		if err := json.Unmarshal(stored.Event, &events.Events[i].Event); err != nil {
			return nil, fmt.Errorf("read event %d of %s: %w", after+i+1, d.Key, err)
		}
	}
	if last < d.Head.Seq {
		events.NextCursor = new(strconv.Itoa(last))
	}
	return events, nil
}
