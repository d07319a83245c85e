package bolt

import (
	"bytes"
	"encoding/binary"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// A commit rewrites one path of pages in each bucket that it touches, so there are few. Numbers take 8 bytes,
// big-endian.
var (
	recordBucket = []byte("records") // key → version, value
	indexBucket  = []byte("indexes") // index, NUL, member → nothing
	leaseBucket  = []byte("leases")  // key → expiry in Unix nanoseconds, token
	feedBucket   = []byte("feed")    // position → value; the bucket's sequence is the last position
	probeBucket  = []byte("probe")   // exists only while Ping tries the disk
)

const numberSize = 8

func createBuckets(tx *bbolt.Tx) error {
	for _, name := range [][]byte{recordBucket, indexBucket, leaseBucket, feedBucket} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return nil
}

func numbered(n uint64, rest []byte) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, numberSize+len(rest)), n), rest...)
}

// number is the number that starts stored, or 0 if nothing is stored.
func number(stored []byte) uint64 {
	if stored == nil {
		return 0
	}
	return binary.BigEndian.Uint64(stored)
}

func encodeLease(l turnlock.Lease) []byte {
	return numbered(uint64(l.ExpiresAt.UnixNano()), []byte(l.Token)) //nolint:gosec // decodeLease converts back
}

func decodeLease(stored []byte) turnlock.Lease {
	if stored == nil {
		return turnlock.Lease{}
	}
	expiry := time.Unix(0, int64(number(stored))).UTC() //nolint:gosec // written from an int64
	return turnlock.Lease{Token: string(stored[numberSize:]), ExpiresAt: expiry}
}

func entryKey(index, member string) []byte {
	return appendEntryKey(make([]byte, 0, len(index)+1+len(member)), index, member)
}

func appendEntryKey(key []byte, index, member string) []byte {
	return append(append(append(key, index...), 0), member...)
}

func splitEntryKey(key []byte) (index, member []byte) {
	index, member, _ = bytes.Cut(key, []byte{0})
	return index, member
}

func decodeEntry(key []byte) store.Entry {
	index, member := splitEntryKey(key)
	return store.Entry{Index: string(index), Member: string(member)}
}

// indexSizes counts each index's members. Kept in memory, it costs a commit no page.
type indexSizes struct {
	mu    sync.RWMutex
	sizes map[string]int
}

func (s *indexSizes) of(index string) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.sizes[index]
}

func (s *indexSizes) grow(growth map[string]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for index, n := range growth {
		if s.sizes[index] += n; s.sizes[index] == 0 {
			delete(s.sizes, index)
		}
	}
}

func (s *indexSizes) recount(tx *bbolt.Tx) error {
	sizes := map[string]int{}
	cursor := tx.Bucket(indexBucket).Cursor()
	for key, _ := cursor.First(); key != nil; {
		index, _ := splitEntryKey(key)
		n := 0
		for prefix := key[:len(index)+1]; bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
			n++
		}
		sizes[string(index)] = n
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sizes = sizes
	return nil
}
