package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// maxPacks matters because each fetch adds a pack, and each git process opens them all.
const maxPacks = 16

// Repack merges the small packs once there are many, at a cost that does not grow with the repository. Once in 30 days
// it rewrites them all instead, without what no kept commit needs. Fetches wait meanwhile; checkouts do not.
func (m *Mirror) Repack(ctx context.Context) error {
	if !m.crowded() {
		return nil
	}
	lock, err := await(ctx, m.writeLock())
	if err != nil {
		return fmt.Errorf("wait for the mirror: %w", err)
	}
	defer lock.Close()
	if !m.crowded() {
		return nil
	}
	m.removePartialPacks()
	which := "--geometric=2"
	if head := filepath.Join(m.gitDir(), "HEAD"); stale(head) { // nothing else changes its time
		which = "-a"
		if err := os.Chtimes(head, time.Time{}, time.Now()); err != nil {
			return fmt.Errorf("repack the mirror: %w", err)
		}
	}
	return m.git().run(ctx, "repack", which, "-d", "-n", "--quiet", "--no-write-bitmap-index")
}

var (
	packName        = regexp.MustCompile(`^pack-.*\.pack$`)
	partialPackName = regexp.MustCompile(`^\.?tmp[-_]`)
)

func (m *Mirror) packDir() string { return filepath.Join(m.gitDir(), "objects", "pack") }

func (m *Mirror) crowded() bool { return len(matching(m.packDir(), packName)) > maxPacks }

// removePartialPacks clears up after a git that failed or was killed. The caller holds the write lock.
func (m *Mirror) removePartialPacks() {
	for _, name := range matching(m.packDir(), partialPackName) {
		_ = os.Remove(name) // it only takes room
	}
}
