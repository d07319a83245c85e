// Package bolt is the embedded store: a bbolt file and a short log in front of it, owned by one process.
//
// One goroutine writes. It appends every commit that is waiting to the log at once, so that they share one sync, and
// answers each only once that sync has ended. Reads see the log's changes, kept in memory, over the file. Once the log
// is full, a checkpoint moves them into the file in the background, and commits go on in the next log. A write that
// fails, as on a full disk, is [store.ErrUnavailable] for its whole group; the next one tries afresh.
package bolt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/conclave/conclave/internal/store"
)

const (
	fileName = "conclave.db"
	probeKey = "probe"
)

var errClosed = fmt.Errorf("%w: it is closed", store.ErrUnavailable)

// Store is a [store.Store] in a directory.
type Store struct {
	db       *bbolt.DB
	log      log // the writer's own
	now      func() time.Time
	watchers store.Watchers
	failing  atomic.Bool  // a write has failed, and none has succeeded since
	exports  atomic.Int32 // under way

	mu      sync.RWMutex // only the writer changes these
	layers  layers       // the log's changes, and until their checkpoint has ended the last log's, frozen
	idle    chan *view   // nil from the start of a checkpoint until one has succeeded
	tallies tallies

	queue   chan *request
	stop    func()
	stopped chan struct{}
}

var _ store.Store = (*Store)(nil)

// Open opens the store in dir, creating both if need be. It fails at once if another process has it open.
func Open(dir string) (*Store, error) { return OpenWithClock(dir, time.Now) }

// OpenWithClock is Open with a clock of the caller's, which must not run backwards.
func OpenWithClock(dir string, now func() time.Time) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil { //nolint:gosec // the operator's own data directory
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	db, err := bbolt.Open(filepath.Join(dir, fileName), 0o600, &bbolt.Options{
		Timeout: time.Nanosecond, // one try for the file's lock; zero would wait for ever
		// The list of free pages is rebuilt on opening, rather than written with every commit.
		NoFreelistSync:  true,
		FreelistType:    bbolt.FreelistMapType,
		InitialMmapSize: mapSize(),
		NoStatistics:    true,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("the data directory %s is in use by another conclave process: "+
			"stop that one, choose another directory, or use Redis to run several", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", dir, err)
	}
	s := &Store{db: db, log: log{full: fullLog, sync: syncData}, now: now, queue: make(chan *request, maxGroup), stopped: make(chan struct{})}
	if err := s.load(dir); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in %s: %w", dir, err), s.closeFiles())
	}
	s.idle = make(chan *view, idleViews)
	closing := make(chan struct{})
	s.stop = sync.OnceFunc(func() { close(closing) })
	go newWriter(s).run(closing)
	return s, nil
}

// mapSize reserves address space, not memory. Outgrowing it makes everything wait for the readers, an export too.
func mapSize() int {
	if runtime.GOOS == "windows" { // there the file is as large as its mapping
		return 256 << 20
	}
	return min(16<<30, math.MaxInt/4)
}

// load writes nothing to a store that exists, so that it starts on a full disk.
func (s *Store) load(dir string) error {
	if err := s.log.open(dir); err != nil {
		return err
	}
	var exists bool
	if err := s.db.View(func(tx *bbolt.Tx) error {
		exists = tx.Bucket(bucketNames[records]) != nil
		return nil
	}); err != nil {
		return err
	}
	if !exists { // a log that is there belongs to a file that has been deleted
		if err := s.log.each(erase); err != nil {
			return err
		}
		if err := errors.Join(s.db.Update(createBuckets), syncDir(filepath.Dir(filepath.Clean(dir)))); err != nil {
			return err
		}
	}
	return s.db.View(func(tx *bbolt.Tx) error {
		replayed, err := s.log.replay(loadLogStart(tx))
		if err != nil {
			return err
		}
		s.layers = layers{newLayer(), replayed}
		s.tallies = (&view{layers: s.layers, tx: tx}).tally()
		// A process that was killed may have left its last checkpoint or frame unsynced, and answers are about to rest on it.
		return errors.Join(s.db.Sync(), s.log.each(s.log.sync), syncDir(dir))
	})
}

// syncDir makes the names in dir survive a loss of power. Windows neither needs nor allows it.
func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)                //nolint:gosec // the operator's own data directory
	if errors.Is(err, os.ErrPermission) { // a parent that is not ours to read, and so not one that we changed
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Commit implements [store.Store]. Once queued, a commit is seen through whatever becomes of ctx.
func (s *Store) Commit(ctx context.Context, c *store.Commit) error {
	if err := cmp.Or(c.Validate(), ctx.Err()); err != nil {
		return err
	}
	r := &request{commit: c, done: make(chan struct{})}
	select {
	case s.queue <- r:
	case <-ctx.Done():
		return ctx.Err()
	case <-s.stopped:
		return errClosed
	}
	select {
	case <-r.done:
		return r.err
	case <-s.stopped:
		return errClosed
	}
}

// Ping implements [store.Store]. After a failed write it tries one of its own, to learn whether the fault has passed.
// A small one could fit in the room that a full disk has left.
func (s *Store) Ping(ctx context.Context) error {
	if s.failing.Load() {
		return s.Commit(ctx, &store.Commit{Puts: []store.Put{{Key: probeKey, Value: make([]byte, logStep)}}, Deletes: []string{probeKey}})
	}
	return s.read(ctx, func(*view) {})
}

// Watch implements [store.Store].
func (s *Store) Watch(fn func(store.Change)) (stop func()) { return s.watchers.Watch(fn) }

// Sync implements [store.Store]. Watchers hear of a commit before it ends, so there is nothing to wait for.
func (s *Store) Sync(context.Context) error { return nil }

// Now implements [store.Store].
func (s *Store) Now() time.Time { return s.now().UTC() }

// Close waits for the write and the reads under way, moves the logs into the file, and frees the directory.
func (s *Store) Close() error {
	s.stop()
	<-s.stopped
	s.closeViews()
	return s.closeFiles()
}

func (s *Store) closeFiles() error {
	_ = s.log.each((*os.File).Close) // all that they hold has been synced
	return s.db.Close()
}

func unavailable(err error) error { return fmt.Errorf("%w: %w", store.ErrUnavailable, err) }
