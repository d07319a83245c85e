package bolt

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

const (
	frameHeader = 8         // a checksum, and the length of what follows
	logStep     = 256 << 10 // the file grows by this much at once
	fullLog     = 4 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// logNames are the files that the logs take in turn.
var logNames = [...]string{"conclave.db-log0", "conclave.db-log1"}

// log holds the commits that the file lacks, one frame for each group. When it is full the next one begins, and it is
// kept until a checkpoint has moved its changes into the file.
//
// A log is written over the one before the last, since a sync is quickest where the file has its blocks already. Each
// checksum continues the one before it, from one log into the next too, so the commits end at the first frame that is
// torn or left over from before.
type log struct {
	files    [len(logNames)]logFile
	start    logStart
	end      int64
	checksum uint32
	full     int64 // a checkpoint is due once it ends here
	sync     func(*os.File) error
}

type logFile struct {
	*os.File
	size   int64
	mirror []byte // of its frames, where their layer's values lie
}

func (l *log) open(dir string) (err error) {
	for i, name := range logNames {
		if l.files[i].File, err = os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE, 0o600); err != nil { //nolint:gosec // the operator's own data directory
			return err
		}
	}
	return nil
}

func (l *log) each(do func(*os.File) error) (err error) {
	for _, f := range l.files {
		err = cmp.Or(err, do(f.File))
	}
	return err
}

func erase(f *os.File) error { return cmp.Or(f.Truncate(0), f.Sync()) }

func (l *log) file() *logFile { return &l.files[l.start.number%uint64(len(l.files))] }

// room is where the next frame lies in memory.
func (l *log) room() []byte {
	f := l.file()
	if f.mirror == nil {
		f.mirror = make([]byte, fullLog)
	}
	return f.mirror[l.end:]
}

func (l *log) begin(start logStart) { l.start, l.end, l.checksum = start, 0, start.checksum }

// next begins the log that follows this one.
func (l *log) next() {
	number := l.start.number + 1
	l.begin(logStart{number, crc32.Update(l.checksum, castagnoli, numbered(number, nil))})
}

// replay reads the two logs from start on, and begins a third.
func (l *log) replay(start logStart) (*layer, error) {
	changes := newLayer()
	l.begin(start)
	for range l.files {
		f := l.file()
		data, err := io.ReadAll(f)
		f.size = int64(len(data))
		if err := cmp.Or(err, l.replayFrames(data, changes)); err != nil {
			return nil, err
		}
		l.next()
	}
	return changes, nil
}

func (l *log) replayFrames(data []byte, into *layer) error {
	for len(data) >= frameHeader {
		changes, rest := cutSized(data[4:])
		checksum := crc32.Update(l.checksum, castagnoli, data[4:frameHeader+len(changes)])
		if len(changes) == 0 || checksum != binary.BigEndian.Uint32(data) {
			break
		}
		if err := into.replay(changes); err != nil {
			return err
		}
		l.checksum, data = checksum, rest
	}
	return nil
}

// append makes a frame durable, after filling in the header that it starts with. One that fails is written over by
// the next.
func (l *log) append(frame []byte) error {
	f := l.file()
	if err := f.reserve(l.end + int64(len(frame))); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(frame[4:], uint32(len(frame)-frameHeader)) //nolint:gosec // a group is bounded
	checksum := crc32.Update(l.checksum, castagnoli, frame[4:])
	binary.BigEndian.PutUint32(frame, checksum)
	if _, err := f.WriteAt(frame, l.end); err != nil {
		return err
	}
	if err := l.sync(f.File); err != nil {
		return err
	}
	l.end, l.checksum = l.end+int64(len(frame)), checksum
	return nil
}

// reserve makes the file at least that long.
func (f *logFile) reserve(size int64) error {
	if size <= f.size {
		return nil
	}
	written, err := f.WriteAt(make([]byte, max(size-f.size, logStep)), f.size)
	f.size += int64(written)
	return err
}
