package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	keptFor = 30 * 24 * time.Hour
	evicted = ".evicted" // ends the name of a mirror that is being removed
)

// These are all that Evict removes, since a cache may be in a folder that holds other things.
var (
	mirrorName   = regexp.MustCompile(`^[a-z0-9-]*-[0-9a-f]{16}(\.evicted)?$`)
	snapshotName = regexp.MustCompile(`^review-[0-9a-f]{16}(\.evicted)?$`)
	slotName     = regexp.MustCompile(`^slot-[0-9]+$`)
)

var lockName = regexp.MustCompile(`\.lock$`)

// useLock is held for a moment, to start using any mirror in a folder or to evict one. It is never removed.
func useLock(mirror string) string { return filepath.Join(filepath.Dir(mirror), "use.lock") }

// markUsed keeps the mirror from eviction for far longer than a turn.
func (m *Mirror) markUsed(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(m.dir), 0o700); err != nil {
		return err
	}
	lock, err := await(ctx, useLock(m.dir))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return err
	}
	return os.Chtimes(m.dir, time.Time{}, time.Now())
}

// stale reports whether something is there and has not changed for keptFor.
func stale(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && time.Since(info.ModTime()) > keptFor
}

// Evict removes the mirrors, checkouts and abandoned snapshots of a cache that have not been used for 30 days.
func Evict(ctx context.Context, cache string) error {
	var failed []error
	for _, dir := range append(matching(filepath.Join(cache, mirrorsName), mirrorName), matching(cache, snapshotName)...) {
		switch m := (&Mirror{dir: dir}); {
		case strings.HasSuffix(dir, evicted): // by a runner that was stopped half way
			failed = append(failed, erase(dir))
		case stale(dir):
			failed = append(failed, m.evict(ctx, stale))
		default:
			for _, slot := range matching(dir, slotName) {
				failed = append(failed, evictSlot(slot))
			}
		}
	}
	if err := errors.Join(failed...); err != nil {
		return fmt.Errorf("remove what the cache no longer uses: %w", err)
	}
	return nil
}

// Mend removes the mirror if git finds it damaged, as a power cut can leave it, so that the next turn starts afresh.
func (m *Mirror) Mend(ctx context.Context) error {
	if _, err := os.Stat(m.gitDir()); err != nil || !errors.Is(m.git().run(ctx, "fsck", "--no-dangling"), ErrGit) {
		return nil //nolint:nilerr // there is nothing to mend
	}
	return m.evict(ctx, func(string) bool { return true })
}

// evict renames the mirror first, so that nobody can find half of one.
func (m *Mirror) evict(ctx context.Context, due func(dir string) bool) error {
	lock, err := await(ctx, useLock(m.dir))
	if err != nil {
		return err
	}
	if due(m.dir) && !m.busy() {
		err = os.Rename(m.dir, m.dir+evicted)
	}
	_ = lock.Close()
	return errors.Join(err, erase(m.dir+evicted))
}

// busy finds a fetch or a turn, also one whose mark looks old because the clock has jumped.
func (m *Mirror) busy() bool {
	for _, name := range matching(m.dir, lockName) {
		lock := flock.New(name)
		free, _ := lock.TryLock()
		if _ = lock.Close(); !free {
			return true
		}
	}
	return false
}

// evictSlot goes by the slot's own time, which every turn renews when it makes its scratch folder.
func evictSlot(slot string) error {
	if !stale(slot) {
		return nil
	}
	lock := flock.New(slot + ".lock")
	defer lock.Close()
	if free, err := lock.TryLock(); !free {
		return err
	}
	return erase(slot)
}

// matching lists a folder's entries by their paths. One that cannot be read has none.
func matching(dir string, name *regexp.Regexp) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
