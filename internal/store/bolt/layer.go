package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/tidwall/btree"
)

// layer is changes that lie over what is below it. A nil value is a deletion.
type layer [tables]btree.Map[string, []byte]

// set records a change. An index entry is only ever set to what it was not, so a second change undoes the first, and
// a job that comes and goes between two checkpoints leaves nothing to skip or to write.
func (l *layer) set(t table, key string, value []byte) {
	if _, again := l[t].Set(key, value); again && t == indexes {
		l[t].Delete(key)
	}
}

// all yields each table's changes in key order.
func (l *layer) all(yield func(t table, key string, value []byte)) {
	for t := range tables {
		l[t].Scan(func(key string, value []byte) bool {
			yield(t, key, value)
			return true
		})
	}
}

// clone is quick: the two share their memory until one changes it.
func (l *layer) clone() *layer {
	var copied layer
	for t := range tables {
		copied[t] = *l[t].Copy()
	}
	return &copied
}

// change is one step of a commit, as the log holds it.
type change struct {
	table table
	key   string
	value []byte
}

const deleted = 0x80

// appendTo writes the table, flagged if the key is deleted, and then the key and the value, each after its length.
func (c change) appendTo(out []byte) []byte {
	kind := byte(c.table)
	if c.value == nil {
		kind |= deleted
	}
	out = append(binary.BigEndian.AppendUint32(append(out, kind), uint32(len(c.key))), c.key...) //nolint:gosec // validated
	return append(binary.BigEndian.AppendUint32(out, uint32(len(c.value))), c.value...)          //nolint:gosec // a frame is bounded
}

// replay sets the changes of one frame.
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
		l.set(t, string(key), bytes.Clone(value))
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
