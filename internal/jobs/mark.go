package jobs

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/conclave/conclave/internal/store"
)

// Mark asks for key to run at due. Add it to the commit that makes the work necessary. Each call's entry is unique.
func Mark(queue, group, key string, due time.Time) store.Entry {
	return request{due: due, asked: due, tag: nonce(), group: group, key: key}.entry(queue)
}

// Soon is a Mark that waits a little for others of its key, and counts as backlog meanwhile.
func Soon(queue, group, key string, now time.Time, wait time.Duration) store.Entry {
	return request{due: now.Add(wait), asked: now, tag: nonce(), group: group, key: key}.entry(queue)
}

// Urgent is a Mark that goes before all others of its group, also when it is retried.
func Urgent(queue, group, key string, now time.Time) store.Entry {
	return request{urgent: true, due: now, asked: now, tag: nonce(), group: group, key: key}.entry(queue)
}

// Timer is a Mark whose entry follows from its arguments, so that its owner can remove it again. An owner that may
// add the same timer anew should end its job with [Job.Finish], in a commit that checks the owner's version.
func Timer(queue, group, key string, due time.Time) store.Entry {
	return request{due: due, asked: due, tag: timerTag, group: group, key: key}.entry(queue)
}

const (
	urgentClass = "0"
	normalClass = "1"
	timerTag    = "t"
	retryTag    = "r" // followed by a nonce
)

// request is what a mark's member says: class and due time, first-asked time, attempt, tag, group and key.
type request struct {
	urgent     bool
	due, asked time.Time
	attempt    int
	tag        string
	group, key string
}

// mark is a request that a runner has in memory.
type mark struct {
	request
	member  string
	wake    time.Time   // due, or later while the runner puts it off
	task    *task       // set while it waits for a worker
	removed atomic.Bool // it has left the index, so an equal member there is a new request
}

func dueIndex(queue string) string { return store.WatchedPrefix + "due/" + queue }

func (r request) entry(queue string) store.Entry {
	class := normalClass
	if r.urgent {
		class = urgentClass
	}
	member := class + store.Stamp(r.due) + " " + store.Stamp(r.asked) + " " + strconv.Itoa(r.attempt) + " " + r.tag + " " + url.QueryEscape(r.group) + " " + r.key
	return store.Entry{Index: dueIndex(queue), Member: member}
}

func parseMark(member string) (*mark, error) {
	var f [5]string
	key, whole := member, false
	for i := range f {
		f[i], key, whole = strings.Cut(key, " ")
	}
	if whole && f[0] != "" {
		due, err1 := strconv.ParseInt(f[0][1:], 16, 64)
		asked, err2 := strconv.ParseInt(f[1], 16, 64)
		attempt, err3 := strconv.Atoi(f[2])
		group, err4 := url.QueryUnescape(f[4])
		if err1 == nil && err2 == nil && err3 == nil && err4 == nil {
			r := request{f[0][:1] == urgentClass, time.UnixMicro(due).UTC(), time.UnixMicro(asked).UTC(), attempt, f[3], group, key}
			return &mark{request: r, member: member, wake: r.due}, nil
		}
	}
	return nil, fmt.Errorf("%q is not a mark", member)
}

// dueBy is the upper bound of a range over every urgent mark and the others that are due at t.
func dueBy(t time.Time) string { return normalClass + store.Stamp(t.Add(time.Microsecond)) }

func nonce() string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), rand.Uint64())) //nolint:gosec // unique, not secret
}
