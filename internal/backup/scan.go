package backup

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/conclave/conclave/internal/store"
)

// What can be wrong with a file.
var (
	ErrForeign = errors.New("the file is not a conclave export, which is gzipped and must not be unpacked")
	ErrCut     = errors.New("the export is cut short: it has no closing line")
	ErrDamaged = errors.New("the export is damaged")
	ErrLater   = errors.New("the export is in a later format")
)

// A batch is one commit. It is small enough not to hold Redis up.
const (
	batchItems = 1000
	batchBytes = 2 << 20
)

// Verify reads a backup to its end, and says what is wrong unless it is whole.
func Verify(r io.Reader) (*Summary, error) { return scan(r, func(*store.Commit) error { return nil }) }

// scan passes a backup's contents to load, in batches. Only its result says whether they were right.
func scan(r io.Reader, load func(*store.Commit) error) (*Summary, error) {
	f, h, err := open(r)
	if err != nil {
		return nil, err
	}
	var seen closing
	for {
		c, end, err := f.batch()
		if err != nil {
			return nil, err
		}
		if err := c.Validate(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		if err := load(c); err != nil {
			return nil, err
		}
		seen.Records, seen.Entries = seen.Records+len(c.Puts), seen.Entries+len(c.Adds)
		if end == nil {
			continue
		}
		if seen.SHA256 = hex.EncodeToString(f.sum.Sum(nil)); seen != *end {
			return nil, fmt.Errorf("%w: its contents do not match its closing line", ErrDamaged)
		}
		if f.lines.Scan() {
			return nil, fmt.Errorf("%w: something follows its closing line", ErrDamaged)
		}
		if err := f.lines.Err(); err != nil {
			return nil, explain(err)
		}
		return &Summary{Version: h.Version, TakenAt: h.TakenAt, Records: seen.Records, Entries: seen.Entries}, nil
	}
}

// file is a backup that is being read.
type file struct {
	lines *bufio.Scanner
	sum   hash.Hash
}

func open(r io.Reader) (*file, *header, error) {
	unzipped, err := gzip.NewReader(r)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, nil, ErrForeign
	}
	if err != nil {
		return nil, nil, explain(err)
	}
	f := &file{lines: bufio.NewScanner(unzipped), sum: sha256.New()}
	f.lines.Buffer(nil, maxLine)
	var h header
	f.lines.Scan()
	switch err := json.Unmarshal(f.lines.Bytes(), &h); {
	case err != nil && f.lines.Err() != nil:
		return nil, nil, explain(f.lines.Err())
	case h.Kind == fileKind && h.Format > format:
		return nil, nil, fmt.Errorf("%w: conclave %s wrote format %d, and this release reads %d; import it with that release",
			ErrLater, h.Version, h.Format, format)
	case err != nil || h.Kind != fileKind || h.Format < 1:
		return nil, nil, ErrForeign
	}
	f.hashLine()
	return f, &h, nil
}

func (f *file) hashLine() {
	f.sum.Write(f.lines.Bytes())
	f.sum.Write([]byte{'\n'})
}

// batch reads the next lines as a commit, and the closing line if it comes to it.
func (f *file) batch() (*store.Commit, *closing, error) {
	c := &store.Commit{}
	for size := 0; len(c.Puts)+len(c.Adds) < batchItems && size < batchBytes; size += len(f.lines.Bytes()) {
		var l line
		if !f.lines.Scan() {
			return nil, nil, explain(f.lines.Err())
		}
		if err := json.Unmarshal(f.lines.Bytes(), &l); err != nil {
			if f.lines.Err() != nil { // it is only the start of a line
				return nil, nil, explain(f.lines.Err())
			}
			return nil, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		switch {
		case l.End != nil:
			return c, l.End, nil
		case l.Key != "":
			c.Put(string(l.Key), []byte(l.Value))
		default:
			c.Add(store.Entry{Index: string(l.Index), Member: string(l.Member)})
		}
		f.hashLine()
	}
	return c, nil, nil
}

// explain says why the lines have ended early.
func explain(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case err == nil || errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCut
	case corrupt || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) || errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return fmt.Errorf("read the export: %w", err)
}
