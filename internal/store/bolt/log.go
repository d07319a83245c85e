package bolt

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
)

const (
	frameHeader = 8         // a checksum, and the length of what follows
	logStep     = 256 << 10 // the file grows by this much at once
	fullLog     = 4 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// log is the file of the commits since the last checkpoint, one frame for each group.
//
// After a checkpoint it is written over from its start, since a sync is quickest where the file has its blocks already.
// Each checksum continues the one before it, and the first the checkpoint's number, so the log ends at the first frame
// that is torn or left over from before.
type log struct {
	file      *os.File
	end, size int64
	full      int64 // a checkpoint is due once it ends here
	checksum  uint32
	replayed  bool
}

// restart empties the log, for the commits after the checkpoint of that number.
func (l *log) restart(checkpoint uint64) {
	l.end, l.checksum, l.replayed = 0, crc32.Checksum(numbered(checkpoint, nil), castagnoli), false
}

// due reports whether a checkpoint must come before the next frame. Nothing is built on what an earlier process wrote:
// after a sync that failed, the system may show what the disk does not have.
func (l *log) due() bool { return l.replayed || l.end >= l.full }

// replay reads the commits after a checkpoint into a layer.
func (l *log) replay(checkpoint uint64, into *layer) error {
	data, err := io.ReadAll(l.file)
	l.restart(checkpoint)
	for l.size, l.replayed = int64(len(data)), true; err == nil && len(data) >= frameHeader; {
		changes, rest := cutSized(data[4:])
		checksum := crc32.Update(l.checksum, castagnoli, data[4:frameHeader+len(changes)])
		if len(changes) == 0 || checksum != binary.BigEndian.Uint32(data) {
			break
		}
		err = into.replay(changes)
		l.end, l.checksum, data = l.end+frameHeader+int64(len(changes)), checksum, rest
	}
	return err
}

// append makes a frame durable, after filling in the header that it starts with. One that fails is written over by
// the next.
func (l *log) append(frame []byte) error {
	if err := l.reserve(len(frame)); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(frame[4:], uint32(len(frame)-frameHeader)) //nolint:gosec // a group is bounded
	checksum := crc32.Update(l.checksum, castagnoli, frame[4:])
	binary.BigEndian.PutUint32(frame, checksum)
	if _, err := l.file.WriteAt(frame, l.end); err != nil {
		return err
	}
	if err := syncData(l.file); err != nil {
		return err
	}
	l.end, l.checksum = l.end+int64(len(frame)), checksum
	return nil
}

// reserve makes the file hold n more bytes.
func (l *log) reserve(n int) error {
	lacking := l.end + int64(n) - l.size
	if lacking <= 0 {
		return nil
	}
	written, err := l.file.WriteAt(make([]byte, max(lacking, logStep)), l.size)
	l.size += int64(written)
	return err
}
