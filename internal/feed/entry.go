package feed

import (
	"fmt"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
)

// entry is one notice, encoded once for all its listeners.
type entry struct {
	repo  string // empty if it is for everybody
	event []byte
}

func newEntry(stored store.FeedEntry) entry {
	var notice wire.Notice
	if store.Decode(stored.Value, &notice) != nil { // a later release wrote it
		return entry{event: resetEvent(stored.Position)}
	}
	data, err := wire.Encode(&notice)
	if err != nil {
		return entry{event: resetEvent(stored.Position)}
	}
	return entry{repo: notice.Repo, event: fmt.Appendf(nil, "id: %d\ndata: %s\n\n", stored.Position, data)}
}

// resetEvent has data, since a browser drops an event that has none.
func resetEvent(position uint64) []byte {
	return fmt.Appendf(nil, "id: %d\nevent: reset\ndata: {}\n\n", position)
}

// placeEvent is no event to its reader, but moves the id that it would resume from.
func placeEvent(position uint64) []byte { return fmt.Appendf(nil, ": alive\nid: %d\n\n", position) }
