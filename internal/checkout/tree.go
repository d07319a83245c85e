package checkout

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// Tree is one commit's files, for one turn. It lives in a slot that the next turn reuses, so that only the files
// that differ are written.
type Tree struct {
	Dir     string // the files
	Scratch string // an empty private folder outside Dir

	mirror *Mirror
	slot   string
	lock   *flock.Flock
	head   string
	hidden []string // the commit's paths that were left out
}

// The entries of a slot.
const (
	treeName  = "tree"
	indexName = "index"
)

// Checkout writes out a commit that the mirror has. The caller closes the tree.
func (m *Mirror) Checkout(ctx context.Context, head string) (*Tree, error) {
	t, err := m.freeSlot()
	if err != nil {
		return nil, fmt.Errorf("find a place to check out: %w", err)
	}
	t.head = head
	if err = t.fill(ctx); err != nil && ctx.Err() == nil { // the slot may be damaged, so try an empty one
		if err = erase(t.slot); err == nil {
			err = t.fill(ctx)
		}
	}
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("check out %s: %w", head, err)
	}
	return t, nil
}

func (m *Mirror) freeSlot() (*Tree, error) {
	for n := 1; ; n++ {
		slot := filepath.Join(m.dir, "slot-"+strconv.Itoa(n))
		lock := flock.New(slot + ".lock")
		if free, err := lock.TryLock(); err != nil {
			return nil, err
		} else if free {
			return &Tree{Dir: filepath.Join(slot, treeName), Scratch: filepath.Join(slot, "scratch"), mirror: m, slot: slot, lock: lock}, nil
		}
	}
}

// Close frees the slot. What cannot be removed now is removed before the slot's next turn.
func (t *Tree) Close() {
	_ = erase(t.Scratch)
	_ = t.lock.Close()
}

// git works on the files with the mirror and the slot's index, and never reads the .git that the agent can reach.
func (t *Tree) git() git {
	g := t.mirror.git().with("GIT_WORK_TREE="+t.Dir, "GIT_INDEX_FILE="+filepath.Join(t.slot, indexName))
	g.dir = t.Dir
	return g
}

func (t *Tree) fill(ctx context.Context) error {
	entries, err := t.mirror.git().records(ctx, "ls-tree", "-r", "-t", "-z", "--end-of-options", t.head)
	if err != nil {
		return err
	}
	l := plan(entries)
	t.hidden = l.hidden
	if err := cmp.Or(os.MkdirAll(t.slot, 0o700), l.sweep(t.slot, ""), os.MkdirAll(t.Dir, 0o700), os.Mkdir(t.Scratch, 0o700)); err != nil {
		return err
	}
	if err := t.git().run(ctx, "read-tree", "--reset", "-u", "--end-of-options", t.head); err != nil {
		return err
	}
	for _, path := range l.hiddenRoots { // git has just refused any path that leaves the tree
		if err := os.RemoveAll(filepath.Join(t.Dir, path)); err != nil {
			return err
		}
	}
	return t.addRepository(ctx)
}

// addRepository gives the files a throwaway .git, in which git log, blame and diff work and the status is clean.
func (t *Tree) addRepository(ctx context.Context) error {
	gitDir := filepath.Join(t.Dir, ".git")
	config, err := os.ReadFile(filepath.Join(t.mirror.gitDir(), "config")) // what git init found out about this disk
	for _, folder := range ownFolders {
		err = cmp.Or(err, os.MkdirAll(filepath.Join(t.Dir, folder), 0o700))
	}
	err = cmp.Or(err,
		os.WriteFile(filepath.Join(gitDir, "config"), bytes.Replace(config, []byte("bare = true"), []byte("bare = false"), 1), 0o600), //nolint:gosec // both paths are ours
		os.WriteFile(attributesFile(gitDir), []byte(attributes), 0o600),
		borrow(gitDir, t.mirror.gitDir()),
		os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte(t.head+"\n"), 0o600),
		copyIfThere(filepath.Join(t.slot, indexName), filepath.Join(gitDir, indexName)),
	)
	if err != nil || len(t.hidden) == 0 {
		return err
	}
	paths := strings.Join(t.hidden, "\x00") + "\x00"
	return isolated(t.Dir).with("GIT_DIR="+gitDir).pipe(ctx, writing(paths), "update-index", "--skip-worktree", "-z", "--stdin")
}
