package checkout

import (
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Changes lists what now differs from the commit, by path. It leaves out new files that the repository ignores,
// agents' settings, and whatever stands where something was left out. A change that cannot be submitted is refused.
func (t *Tree) Changes(ctx context.Context) ([]thread.FileChange, error) {
	edited, err := t.git().records(ctx, "diff", "--name-status", "--no-renames", "--ignore-submodules", "-z")
	if err != nil {
		return nil, err
	}
	added, err := t.git().records(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	if err != nil {
		return nil, err
	}
	changes := []thread.FileChange{}
	for pair := range slices.Chunk(edited, 2) {
		changes = append(changes, thread.FileChange{Path: pair[1], Delete: pair[0] == "D"})
	}
	for _, name := range added {
		changes = append(changes, thread.FileChange{Path: name})
	}
	changes = slices.DeleteFunc(changes, t.offLimits())
	slices.SortFunc(changes, func(a, b thread.FileChange) int { return strings.Compare(a.Path, b.Path) })

	root, err := os.OpenRoot(t.Dir)
	if err != nil {
		return nil, fmt.Errorf("read the changed files: %w", err)
	}
	defer root.Close()
	room := int64(wire.MaxFixBytes)
	for i := range changes {
		if err := load(root, &changes[i], &room); err != nil {
			return nil, fmt.Errorf("read the changed files: %w", err)
		}
	}
	return changes, nil
}

func (t *Tree) offLimits() func(thread.FileChange) bool {
	hidden := map[string]bool{}
	for _, name := range t.hidden {
		hidden[name] = true
	}
	return func(change thread.FileChange) bool {
		for name := path.Clean(change.Path); name != "."; name = path.Dir(name) {
			if hidden[name] || isSetting(name) {
				return true
			}
		}
		return false
	}
}

// load fills in a file's content and mode, and takes its size from the room that is left.
func load(root *os.Root, change *thread.FileChange, room *int64) error {
	if !utf8.ValidString(change.Path) {
		return thread.Invalidf("files", "cannot hold %q, whose name is not UTF-8", change.Path)
	}
	if change.Delete {
		return nil
	}
	info, err := root.Lstat(change.Path)
	if err != nil {
		return err
	}
	if *room -= (info.Size() + 2) / 3 * 4; *room < 0 {
		return thread.Refuse(thread.TooLarge, "the changed files pass %d MB once encoded, at %s; leave only the fix in the checkout", wire.MaxFixBytes>>20, change.Path)
	}
	var content []byte
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0:
		var target string
		target, err = root.Readlink(change.Path)
		content, change.Mode = []byte(target), modeLink
	case mode.IsRegular():
		content, err = root.ReadFile(change.Path)
		change.Mode = fileMode(mode)
	default:
		return thread.Invalidf("files", "cannot hold %s, which is not a plain file; remove it", change.Path)
	}
	change.Content = new(base64.StdEncoding.EncodeToString(content))
	return err
}

func fileMode(mode fs.FileMode) string {
	switch {
	case runtime.GOOS == "windows":
		return "" // it has no such bit, so the file keeps its mode
	case mode&0o100 != 0:
		return modeExecutable
	}
	return modeFile
}
