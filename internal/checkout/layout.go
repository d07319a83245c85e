package checkout

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Git's modes.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeFolder     = "040000"
	modeSubmodule  = "160000"
)

// ownFolders are those that a turn adds to the files. They are emptied for the next, which is quicker than making them
// anew.
var ownFolders = []string{".git", ".git/info", ".git/refs", ".git/objects", ".git/objects/info", notesName}

// layout is what a slot should hold for a commit.
type layout struct {
	folder      map[string]bool // every wanted path from the slot's root, and whether it is a folder
	hidden      []string        // the index's entries that are left out
	hiddenRoots []string        // the topmost files and folders that hold them
}

// plan reads the entries of ls-tree -r -t, in which a folder comes just before what is in it.
func plan(entries []string) *layout {
	l := &layout{folder: make(map[string]bool, len(entries))}
	l.folder[treeName], l.folder[indexName] = true, false
	for _, name := range ownFolders {
		l.folder[treeName+"/"+name] = true
	}
	hiding := "/"
	for _, entry := range entries {
		mode, _, _ := strings.Cut(entry, " ")
		_, name, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(name, hiding) {
			if mode != modeLink && !isSetting(name) {
				l.folder[treeName+"/"+name] = mode == modeFolder || mode == modeSubmodule
				continue
			}
			l.hiddenRoots, hiding = append(l.hiddenRoots, name), name+"/"
		}
		if mode != modeFolder {
			l.hidden = append(l.hidden, name)
		}
	}
	return l
}

// sweep removes all under dir that is not wanted, or is no longer a plain file or folder that we can write. Git
// then restores the rest. Its own clean would leave nested repositories, pipes and the insides of submodules.
func (l *layout) sweep(root, dir string) error {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		folder, wanted := l.folder[name]
		info, err := entry.Info()
		switch {
		case err != nil:
		case wanted && folder && info.IsDir() && info.Mode()&0o700 == 0o700:
			err = l.sweep(root, name)
		case wanted && !folder && info.Mode().IsRegular() && info.Mode()&0o600 == 0o600:
		default:
			err = erase(filepath.Join(root, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// erase is os.RemoveAll that also gets through read-only folders, such as Go's module cache leaves.
func erase(name string) error {
	if os.RemoveAll(name) == nil {
		return nil
	}
	_ = filepath.WalkDir(name, func(found string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(found, 0o700) //nolint:gosec // a folder needs its x; the removal reports any failure
		}
		return nil
	})
	return os.RemoveAll(name)
}
