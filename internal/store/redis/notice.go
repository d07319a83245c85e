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
	body         string // a barrier's number, or the changes of one or more commits
}

const (
	kindBarrier = 'b'
	kindChanges = 'c'
)

// A change is its entries, each a sign, its length, ':', index, NUL, member; and then one of the two ends.
const (
	signRemoved = '-'
	signAdded   = '+'
	endPlain    = '.'
	endFed      = 'f' // the feed grew
)

func encodeChange(change store.Change) string {
	end := byte(endPlain)
	if change.Fed {
		end = endFed
	}
	out := appendEntries(make([]byte, 0, 1024), signRemoved, change.Removed)
	return string(append(appendEntries(out, signAdded, change.Added), end))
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
	if len(message) <= kindAt || message[kindAt] != kindBarrier && message[kindAt] != kindChanges {
		return notice{}, false
	}
	return notice{
		previous: message[:idSize], id: message[idSize : 2*idSize], origin: message[2*idSize : kindAt],
		kind: message[kindAt], body: message[kindAt+1:],
	}, true
}

// cutChange reads the first change of a notice's body. It is Missed, with no rest, if it cannot be read.
func cutChange(body string) (change store.Change, rest string) {
	for body != "" {
		sign := body[0]
		if sign == endPlain || sign == endFed {
			change.Fed = sign == endFed
			return change, body[1:]
		}
		digits, rest, _ := strings.Cut(body[1:], ":")
		size, err := strconv.Atoi(digits)
		if err != nil || size < 0 || size > len(rest) {
			break
		}
		// A watcher may keep the entry for long: it should not keep the whole message with it.
		index, member, _ := strings.Cut(strings.Clone(rest[:size]), "\x00")
		if e := (store.Entry{Index: index, Member: member}); sign == signRemoved {
			change.Removed = append(change.Removed, e)
		} else {
			change.Added = append(change.Added, e)
		}
		body = rest[size:]
	}
	return store.Change{Missed: true}, ""
}
