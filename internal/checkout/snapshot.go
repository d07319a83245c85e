package checkout

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var usualBases = []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"}

// Snapshot is a workspace's present state as a commit, in a mirror of its own.
type Snapshot struct {
	*Mirror
	Base      string // as a person would name it
	BaseTip   string
	MergeBase string
	Head      string   // the workspace's HEAD, or a commit on it with all that is uncommitted or untracked
	Files     []string // that differ from the merge base, with both names of a renamed one
	Log       string   // the messages of the branch's commits
}

// Snapshot compares the workspace with a base, or with its default branch if that is empty. The caller removes it.
func (w *Workspace) Snapshot(ctx context.Context, cache, base string) (*Snapshot, error) {
	s := &Snapshot{Base: base}
	if base == "" {
		i := slices.IndexFunc(usualBases, func(name string) bool { return w.commit(ctx, name) != "" })
		if i < 0 {
			return nil, errors.New("there is no default branch to compare with; name the base, as in `conclave review develop`")
		}
		s.Base = usualBases[i]
	}
	if s.BaseTip = w.commit(ctx, s.Base); s.BaseTip == "" {
		return nil, fmt.Errorf("the base %q is not a branch or commit here; check its spelling, or fetch it", s.Base)
	}
	var err error
	if s.MergeBase, err = w.git.text(ctx, "merge-base", s.BaseTip, w.Head); err != nil {
		return nil, fmt.Errorf("find where this branch left %s; a shallow clone needs `git fetch --unshallow`: %w", s.Base, err)
	}
	var id [8]byte
	_, _ = rand.Read(id[:]) // it never fails
	s.Mirror = &Mirror{dir: filepath.Join(cache, fmt.Sprintf("review-%x", id))}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the snapshot's folder: %w", err)
	}
	if err := s.take(ctx, w); err != nil {
		s.Remove()
		return nil, fmt.Errorf("take a snapshot of the working tree: %w", err)
	}
	return s, nil
}

func (s *Snapshot) take(ctx context.Context, w *Workspace) error {
	tree, err := s.stage(ctx, w)
	if err != nil {
		return err
	}
	g := s.git()
	committed, err := g.text(ctx, "rev-parse", w.Head+"^{tree}")
	if s.Head = w.Head; err == nil && tree != committed {
		g.config = append([]string{"user.name=conclave", "user.email=conclave@localhost"}, g.config...)
		s.Head, err = g.text(ctx, "commit-tree", "-p", w.Head, "-m", "Uncommitted changes", tree)
	}
	if err != nil {
		return err
	}
	if s.Files, err = g.records(ctx, "diff-tree", "-r", "--name-only", "-z", s.MergeBase, s.Head); err != nil {
		return err
	}
	s.Log, err = g.text(ctx, "log", "--reverse", "--max-count=50", "--format=%B", s.MergeBase+".."+w.Head, "--")
	return err
}

// stage has the user's git add everything, as they would, but to a copy of the index and to the mirror's objects.
func (s *Snapshot) stage(ctx context.Context, w *Workspace) (tree string, err error) {
	paths, err := w.git.text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-path", "index")
	if err != nil {
		return "", err
	}
	common, index, _ := strings.Cut(paths, "\n")
	if err := create(ctx, s.gitDir(), w.Head); err != nil {
		return "", err
	}
	copied := filepath.Join(s.dir, indexName)
	if err := cmp.Or(borrow(s.gitDir(), common), copyIfThere(index, copied)); err != nil {
		return "", err
	}
	g := w.git.with("GIT_INDEX_FILE="+copied, "GIT_OBJECT_DIRECTORY="+filepath.Join(s.gitDir(), "objects"))
	pathspecs := []string{"--", "."}
	if own, err := filepath.Rel(w.Root, s.dir); err == nil && filepath.IsLocal(own) && w.git.run(ctx, "check-ignore", "--quiet", "--", own) != nil {
		pathspecs = append(pathspecs, ":(exclude,literal)"+filepath.ToSlash(own)) // the cache is inside the repository
	}
	if err := w.checkUntracked(ctx, pathspecs); err != nil {
		return "", err
	}
	if err := g.run(ctx, append([]string{"add", "--all"}, pathspecs...)...); err != nil {
		return "", err
	}
	return g.text(ctx, "write-tree")
}

// BaseFile reads a file as it is at the base's tip. One that is not there is empty.
func (s *Snapshot) BaseFile(ctx context.Context, name string) ([]byte, error) {
	if entry, err := s.git().text(ctx, "ls-tree", s.BaseTip, "--", name); err != nil || entry == "" {
		return nil, err
	}
	var content strings.Builder
	err := s.git().stream(ctx, &content, "cat-file", "blob", s.BaseTip+":"+name)
	return []byte(content.String()), err
}

// Remove deletes the snapshot and its checkouts, as far as it can.
func (s *Snapshot) Remove() { _ = erase(s.dir) }
