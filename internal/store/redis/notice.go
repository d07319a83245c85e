package redis

import (
	"strconv"
	"strings"

	"github.com/conclave/conclave/internal/store"
)

// notice is a message on the watchers' channel: three ids of 8 bytes, a kind, and a body.
//
// Notices form a chain, each naming the one before it, so that a subscriber can tell when it has missed one. A counter
// would not do: after a failover that loses commits, it gives the same numbers to new ones.
type notice struct {
	previous, id string // the same in a barrier, which adds no link
	origin       string // the Store that sent it
	kind         byte
	body         string // a barrier's number, or for each entry: '-' or '+', its length, ':', index, NUL, member
}

const (
	kindBarrier = 'b'
	kindChange  = 'c'
	kindFed     = 'f' // a change that also grew the feed
)

// encodeChange gives a notice from its origin on. Redis puts the links before it.
func encodeChange(origin string, change store.Change) []byte {
	out := append(append(make([]byte, 0, 256), origin...), kindChange)
	if change.Fed {
		out[idSize] = kindFed
	}
	return appendEntries(appendEntries(out, '-', change.Removed), '+', change.Added)
}

func appendEntries(out []byte, sign byte, entries []store.Entry) []byte {
	for _, e := range entries {
		out = append(strconv.AppendInt(append(out, sign), int64(len(e.Index)+1+len(e.Member)), 10), ':')
		out = append(append(append(out, e.Index...), 0), e.Member...)
	}
	return out
}

func decodeNotice(message string) (notice, bool) {
	const kindAt = 3 * idSize
	if len(message) <= kindAt {
		return notice{}, false
	}
	return notice{
		previous: message[:idSize], id: message[idSize : 2*idSize], origin: message[2*idSize : kindAt],
		kind: message[kindAt], body: message[kindAt+1:],
	}, true
}

// change is what the notice tells watchers: Missed, if it cannot be read.
func (n notice) change() store.Change {
	if n.kind != kindChange && n.kind != kindFed {
		return store.Change{Missed: true}
	}
	change := store.Change{Fed: n.kind == kindFed}
	for body := n.body; body != ""; {
		digits, rest, _ := strings.Cut(body[1:], ":")
		size, err := strconv.Atoi(digits)
		if err != nil || size < 0 || size > len(rest) {
			return store.Change{Missed: true}
		}
		// A watcher may keep the entry for long: it should not keep the whole message with it.
		index, member, _ := strings.Cut(strings.Clone(rest[:size]), "\x00")
		if e := (store.Entry{Index: index, Member: member}); body[0] == '-' {
			change.Removed = append(change.Removed, e)
		} else {
			change.Added = append(change.Added, e)
		}
		body = rest[size:]
	}
	return change
}
