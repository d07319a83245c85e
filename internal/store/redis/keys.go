package redis

import (
	"encoding/binary"

	"github.com/conclave/conclave/internal/store"
)

// Every key has the same hash tag, so that a Cluster keeps them on one primary and a script may touch any of them.
const (
	prefix = "{conclave}:"

	recordPrefix = prefix + "r:" // string: version, value
	indexPrefix  = prefix + "i:" // sorted set, every score 0
	leasePrefix  = prefix + "l:" // string: the holder's token, expiring with the lease
	resultPrefix = prefix + "c:" // string: how a recent run of commit.lua ended
	exportPrefix = prefix + "x:" // hash: what has changed since an export began, as it was then

	feedKey     = prefix + "feed"      // list
	feedLastKey = prefix + "feed-last" // string: the position of the list's last entry
	headKey     = prefix + "head"      // string: the last run of commit.lua that watchers were told of
	exportsKey  = prefix + "exports"   // set of export keys
	pingKey     = prefix + "ping"
	absentKey   = prefix + "absent" // never written

	channelPrefix = prefix + "changes:" // then the database's number, since all databases share their channels
)

const idSize = 8

// encodeID gives a version or another id as 8 bytes, and version 0 as none.
func encodeID[T ~uint64](id T) string {
	if id == 0 {
		return ""
	}
	return string(binary.BigEndian.AppendUint64(make([]byte, 0, idSize), uint64(id)))
}

// decodeRecord reads a stored record, or its version alone.
func decodeRecord(stored string) store.Record {
	if len(stored) < idSize {
		return store.Record{}
	}
	record := store.Record{Version: store.Version(binary.BigEndian.Uint64([]byte(stored[:idSize])))}
	if len(stored) > idSize {
		record.Value = []byte(stored[idSize:])
	}
	return record
}
