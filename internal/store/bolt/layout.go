package bolt

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// A table is one sorted key space. Numbers in it take 8 bytes, big-endian.
type table uint8

const (
	records table = iota // key → version, value
	indexes              // index, NUL, member → nothing
	leases               // key → expiry in Unix nanoseconds, token
	feed                 // position → value
	tables
)

var bucketNames = [tables][]byte{[]byte("records"), []byte("indexes"), []byte("leases"), []byte("feed")}

const numberSize = 8

func createBuckets(tx *bbolt.Tx) error {
	for _, name := range bucketNames {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return nil
}

// logStart names the log that follows the file. The sequences of two buckets hold it.
type logStart struct {
	number   uint64
	checksum uint32 // the one that its first frame continues
}

func loadLogStart(tx *bbolt.Tx) logStart {
	return logStart{tx.Bucket(bucketNames[records]).Sequence(), uint32(tx.Bucket(bucketNames[feed]).Sequence())}
}

func (l logStart) save(tx *bbolt.Tx) error {
	return errors.Join(tx.Bucket(bucketNames[records]).SetSequence(l.number), tx.Bucket(bucketNames[feed]).SetSequence(uint64(l.checksum)))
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

func feedKey(position uint64) string { return string(numbered(position, nil)) }

// firstKept is the oldest position of a feed that ends at last; 0 if it is empty.
func firstKept(last uint64) uint64 { return min(last, max(last, store.FeedLength)-store.FeedLength+1) }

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

func entryKey(index, member string) string { return index + "\x00" + member }

func decodeEntry(key string) store.Entry {
	index, member, _ := strings.Cut(key, "\x00")
	return store.Entry{Index: index, Member: member}
}
