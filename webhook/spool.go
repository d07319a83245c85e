package webhook

import (
	"errors"
	"os"
	"sync"
)

// maxSpooled bounds the disk that all unverified bodies take together.
const maxSpooled = 256 << 20

var errCrowdedOut = errors.New("too many large bodies are arriving at once")

// A disk is the room that spools share. When it is full the largest spool goes, so that forgeries cannot keep out a
// delivery that is smaller than they are.
type disk struct {
	mu    sync.Mutex
	room  int
	taken map[*spool]int
}

// reserve takes room for n more bytes of a spool, and reports whether it may go on.
func (d *disk) reserve(s *spool, n int) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s.size > 0 && d.taken[s] == 0 {
		return false
	}
	d.taken[s] += n
	for d.room -= n; d.room < 0; {
		largest := s
		for other, size := range d.taken {
			if size > d.taken[largest] {
				largest = other
			}
		}
		d.free(largest)
	}
	return d.taken[s] > 0
}

func (d *disk) free(s *spool) {
	if size, has := d.taken[s]; has {
		d.room += size
		delete(d.taken, s)
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

// A spool keeps its first failure for load, so that a forged delivery is a 401 even when the disk is full.
type spool struct {
	disk *disk
	file *os.File
	size int
	err  error
}

func (s *spool) write(p []byte) {
	if s.size == 0 {
		s.file, s.err = os.CreateTemp("", "conclave-delivery-")
	}
	if s.err == nil && !s.disk.reserve(s, len(p)) {
		s.err = errCrowdedOut
	}
	if s.size += len(p); s.err == nil {
		_, s.err = s.file.Write(p)
	}
}

// load returns what was written, followed by tail.
func (s *spool) load(tail []byte) ([]byte, error) {
	if s.err != nil {
		return nil, s.err
	}
	whole := make([]byte, s.size, s.size+len(tail))
	if _, err := s.file.ReadAt(whole, 0); err != nil {
		return nil, err
	}
	return append(whole, tail...), nil
}

func (s *spool) remove() {
	if s.file != nil {
		s.disk.mu.Lock()
		defer s.disk.mu.Unlock()
		s.disk.free(s)
	}
}
