package githubsim

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // git names objects by SHA-1
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// File modes, as git writes them.
const (
	Regular    = "100644"
	Executable = "100755"
	Symlink    = "120000" // the file's content is the target
	Submodule  = "160000" // the file's content is a commit's SHA
	directory  = "40000"
)

var fullSHA = regexp.MustCompile(`^[0-9a-f]{40}$`)

// network is what a repository shares with its forks. Objects are written as git's loose files and never packed, so
// that only diffs, merges and fetches need a git process.
type network struct {
	dir     string // a bare repository
	commits map[string]*commit
	diffs   map[[2]string]*diff
	merges  map[[2]string]string // the merged tree, or "" for a conflict
}

type entry struct{ mode, sha string }

// tree maps the path of every file to its entry.
type tree map[string]entry

func (n *network) objectPath(sha string) string {
	return filepath.Join(n.dir, "objects", sha[:2], sha[2:])
}

func (n *network) write(kind, content string) (string, error) {
	object := fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)
	sha := fmt.Sprintf("%x", sha1.Sum(object)) //nolint:gosec // see the import
	file := n.objectPath(sha)
	if _, err := os.Stat(file); err == nil {
		return sha, nil
	}
	var packed bytes.Buffer
	z, _ := zlib.NewWriterLevel(&packed, zlib.NoCompression) // a valid level
	_, err := z.Write(object)
	return sha, errors.Join(err, z.Close(), writeFile(file, packed.Bytes()))
}

// writeFile never lets a running git see half a file.
func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(name+".tmp", data, 0o600); err != nil {
		return err
	}
	return os.Rename(name+".tmp", name)
}

func (n *network) read(kind, sha string) (string, error) {
	if !fullSHA.MatchString(sha) {
		return "", errNotFound
	}
	packed, err := os.ReadFile(n.objectPath(sha))
	if err != nil {
		return "", errNotFound
	}
	z, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", fmt.Errorf("reading object %s: %w", sha, err)
	}
	object, err := io.ReadAll(z)
	if err != nil {
		return "", fmt.Errorf("reading object %s: %w", sha, err)
	}
	header, content, _ := strings.Cut(string(object), "\x00")
	if !strings.HasPrefix(header, kind+" ") {
		return "", errNotFound
	}
	return content, nil
}

// walk visits a tree's entries, folders included, in git's order. The tree "" of a synthetic commit has none.
func (n *network) walk(sha, prefix string, recursive bool, visit func(name string, e entry)) error {
	if sha == "" {
		return nil
	}
	rest, err := n.read("tree", sha)
	for err == nil && rest != "" {
		header, tail, _ := strings.Cut(rest, "\x00")
		mode, name, _ := strings.Cut(header, " ")
		e := entry{mode, hex.EncodeToString([]byte(tail[:sha1.Size]))}
		rest = tail[sha1.Size:]
		if visit(prefix+name, e); recursive && mode == directory {
			err = n.walk(e.sha, prefix+name+"/", true, visit)
		}
	}
	return err
}

func (n *network) readTree(sha string) (tree, error) {
	files := tree{}
	return files, n.walk(sha, "", true, func(name string, e entry) {
		if e.mode != directory {
			files[name] = e
		}
	})
}

func (n *network) writeTree(files tree) (string, error) {
	level, folders := tree{}, map[string]tree{} // a folder's key ends in a slash, which is how git sorts it
	for name, e := range files {
		folder, rest, nested := strings.Cut(name, "/")
		if !nested {
			level[name] = e
			continue
		}
		if folders[folder] == nil {
			folders[folder] = tree{}
		}
		folders[folder][rest] = e
	}
	for name, inside := range folders {
		if _, clash := level[name]; clash {
			return "", refuse(422, "GitRPC::BadObjectState: %s is both a file and a folder", name)
		}
		sha, err := n.writeTree(inside)
		if err != nil {
			return "", err
		}
		level[name+"/"] = entry{directory, sha}
	}
	var content strings.Builder
	for _, name := range slices.Sorted(maps.Keys(level)) {
		id, _ := hex.DecodeString(level[name].sha) // put has checked it
		fmt.Fprintf(&content, "%s %s\x00%s", level[name].mode, strings.TrimSuffix(name, "/"), id)
	}
	return n.write("tree", content.String())
}

func (t tree) put(name string, e entry) error {
	parts := strings.Split(strings.ToLower(name), "/")
	switch {
	case path.Clean(name) != name || name == "." || path.IsAbs(name) || strings.Contains(name, "\x00") ||
		slices.Contains(parts, "..") || slices.Contains(parts, ".git"):
		return refuse(422, "tree.path contains a malformed path component")
	case !slices.Contains([]string{Regular, Executable, Symlink, Submodule}, e.mode):
		return refuse(422, "Must supply a valid tree.mode")
	case !fullSHA.MatchString(e.sha):
		return refuse(422, "Must supply a valid tree.sha")
	}
	t[name] = e
	return nil
}

func (t tree) remove(name string) error {
	if _, present := t[name]; !present {
		return refuse(422, "GitRPC::BadObjectState: there is no %s to delete", name)
	}
	delete(t, name)
	return nil
}

// changedFrom lists, sorted, the paths at which two trees differ.
func (t tree) changedFrom(old tree) []string {
	all := maps.Clone(t)
	maps.Copy(all, old)
	return filter(slices.Sorted(maps.Keys(all)), func(name string) bool { return t[name] != old[name] })
}
