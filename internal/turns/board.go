package turns

import (
	"container/list"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json"
	"github.com/tidwall/btree"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const offersIndex = store.WatchedPrefix + "offers"

// Offer is the index entry that puts a subject's next turn on offer. Older work, by since, goes first, so that a
// review that has begun is finished before another starts.
func Offer(subject string, since time.Time, a *thread.Audience) store.Entry {
	audience, _ := json.Marshal(a) // strings and numbers always marshal
	return store.Entry{Index: offersIndex, Member: store.Stamp(since) + "_" + subject + " " + string(audience)}
}

type offer struct {
	member   string
	subject  string
	shelf    *shelf
	heardAt  time.Time
	failures int
	claimed  *wire.Turn // set if it never reached the board: see Heir
}

// shelf holds the offers with one audience, so that a caller rules them all in or out with one look.
type shelf struct {
	key      string
	audience thread.Audience
	free     *btree.BTreeG[*offer] // not being claimed by this process
	first    *offer                // the oldest of those
	size     int                   // with those that are being claimed
}

func (sh *shelf) put(o *offer) {
	sh.free.Set(o)
	sh.first, _ = sh.free.Min()
}

func (sh *shelf) pull(o *offer) {
	sh.free.Delete(o)
	sh.first, _ = sh.free.Min()
}

// board is this process's copy of the offers index, and the long polls that wait on it. An offer goes to one of
// them at a time.
type board struct {
	mu      sync.Mutex
	offers  map[string]*offer // by member
	byKey   map[string]*shelf
	shelves []*shelf
	queues  map[wish]*list.List // of *seeker, by their shared key
	wakes   atomic.Uint64       // counts calls of wakeAll
}

func newBoard() *board {
	return &board{offers: map[string]*offer{}, byKey: map[string]*shelf{}, queues: map[wish]*list.List{}}
}

// apply takes in changes to the index.
func (b *board) apply(removed, added []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, member := range removed {
		b.remove(member)
	}
	for _, member := range added {
		b.add(member)
	}
}

// replace makes the board hold exactly these members, all free: one that this process claimed may have been withdrawn
// and offered again unheard.
func (b *board) replace(members []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.offers, b.byKey, b.shelves = map[string]*offer{}, map[string]*shelf{}, nil
	for _, member := range members {
		b.add(member)
	}
}

func (b *board) add(member string) {
	_, rest, _ := strings.Cut(member, "_")
	subject, key, _ := strings.Cut(rest, " ")
	if b.offers[member] != nil {
		return
	}
	sh := b.byKey[key]
	if sh == nil {
		sh = &shelf{key: key, free: btree.NewBTreeGOptions(func(a, b *offer) bool { return a.member < b.member }, btree.Options{NoLocks: true})}
		if json.Unmarshal([]byte(key), &sh.audience) != nil {
			return
		}
		b.byKey[key], b.shelves = sh, append(b.shelves, sh)
	}
	o := &offer{member: member, subject: subject, shelf: sh, heardAt: time.Now()}
	b.offers[member] = o
	sh.size++
	b.place(o)
}

func (b *board) remove(member string) {
	o := b.offers[member]
	if o == nil {
		return
	}
	delete(b.offers, member)
	sh := o.shelf
	sh.pull(o)
	if sh.size--; sh.size == 0 {
		delete(b.byKey, sh.key)
		i := slices.Index(b.shelves, sh)
		b.shelves = slices.Delete(b.shelves, i, i+1)
	}
}

// putBack returns an offer that was not claimed, unless it has been withdrawn meanwhile.
func (b *board) putBack(o *offer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.offers[o.member] == o {
		b.place(o)
	}
}

// after lists the first members past cursor that are on offer to an audience that wants accepts.
func (b *board) after(cursor string, limit int, wants func(*thread.Audience) bool) []*offer {
	b.mu.Lock()
	defer b.mu.Unlock()
	var found []*offer
	if cursor != "" {
		cursor += " \x7f" // past the offer that it names, whatever its audience
	}
	keep := func(o *offer) bool {
		at, _ := slices.BinarySearchFunc(found, o, func(a, b *offer) int { return strings.Compare(a.member, b.member) })
		if at < limit {
			found = slices.Insert(found[:min(len(found), limit-1)], at, o)
		}
		return at < limit
	}
	// Each shelf's oldest goes in first, so that a shelf with none for this page is not opened.
	var wanted []*shelf
	for _, sh := range b.shelves {
		if sh.first != nil && wants(&sh.audience) && (sh.first.member < cursor || keep(sh.first)) {
			wanted = append(wanted, sh)
		}
	}
	for _, sh := range wanted {
		if len(found) < limit || sh.first.member < found[limit-1].member {
			sh.free.Ascend(&offer{member: max(cursor, sh.first.member+"\x00")}, keep)
		}
	}
	return found
}
