package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/tidwall/btree"
)

// layer is changes that lie over what is below it. A nil value is a deletion.
//
// Records and leases are only looked up, so they are hashed, and sorted when they are wanted in order.
type layer struct {
	hashed [tables]map[string][]byte
	sorted [tables]btree.Map[string, []byte]
}

func newLayer() *layer { return &layer{hashed: [tables]map[string][]byte{records: {}, leases: {}}} }

func (l *layer) get(t table, key string) (value []byte, changed bool) {
	if l.hashed[t] == nil {
		return l.sorted[t].Get(key)
	}
	value, changed = l.hashed[t][key]
	return value, changed
}

// layers lie one over the other, the newest first.
type layers []*layer

func (all layers) get(t table, key string) (value []byte, changed bool) {
	for _, l := range all {
		if value, changed = l.get(t, key); changed {
			break
		}
	}
	return value, changed
}

// set records a change. An index entry is only ever set to what it was not, so a second change undoes the first, and
// a job that comes and goes between two checkpoints leaves nothing to skip or to write.
func (l *layer) set(t table, key string, value []byte) {
	if l.hashed[t] != nil {
		l.hashed[t][key] = value
	} else if _, again := l.sorted[t].Set(key, value); again && t == indexes {
		l.sorted[t].Delete(key)
	}
}

// all yields each table's changes in key order.
func (l *layer) all(yield func(t table, key string, value []byte)) {
	for t := range tables {
		for _, key := range slices.Sorted(maps.Keys(l.hashed[t])) {
			yield(t, key, l.hashed[t][key])
		}
		l.sorted[t].Scan(func(key string, value []byte) bool {
			yield(t, key, value)
			return true
		})
	}
}

// sortedCopy shares no values with the layer, and all its tables can be scanned.
func (l *layer) sortedCopy() *layer {
	var copied layer
	l.all(func(t table, key string, value []byte) { copied.sorted[t].Load(key, bytes.Clone(value)) })
	return &copied
}

// change is one step of a commit, as the log holds it.
type change struct {
	table table
	key   string
	value []byte
}

const deleted = 0x80

// appendChange writes the table, flagged if the key is deleted, and then the key and the value, each after its length.
// The value comes in parts, and without any the key is deleted. The change that is returned points into out.
func appendChange(out []byte, t table, key string, parts ...[]byte) ([]byte, change) {
	kind, size := byte(t), 0
	if len(parts) == 0 {
		kind |= deleted
	}
	for _, part := range parts {
		size += len(part)
	}
	out = append(binary.BigEndian.AppendUint32(append(out, kind), uint32(len(key))), key...) //nolint:gosec // validated
	out = binary.BigEndian.AppendUint32(out, uint32(size))                                   //nolint:gosec // a frame is bounded
	c := change{table: t, key: key}
	for _, part := range parts {
		out = append(out, part...)
	}
	if len(parts) > 0 {
		c.value = out[len(out)-size:]
	}
	return out, c
}

// replay sets the changes of one frame, whose memory it keeps.
func (l *layer) replay(frame []byte) error {
	for len(frame) > 0 {
		t := table(frame[0] &^ deleted)
		key, rest := cutSized(frame[1:])
		value, rest := cutSized(rest)
		if t >= tables || value == nil {
			return errors.New("the log holds a change of an unknown kind; a later release may have written it")
		}
		if frame[0]&deleted != 0 {
			value = nil
		}
		l.set(t, string(key), value)
		frame = rest
	}
	return nil
}

// cutSized takes off the bytes that follow their length; nil if they are not all there.
func cutSized(data []byte) (sized, rest []byte) {
	if len(data) < 4 || uint64(binary.BigEndian.Uint32(data)) > uint64(len(data[4:])) {
		return nil, nil
	}
	size := binary.BigEndian.Uint32(data)
	return data[4:][:size], data[4:][size:]
}
