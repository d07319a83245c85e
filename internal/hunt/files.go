package hunt

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // git names its objects so
	"encoding/base64"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/conclave/conclave/thread"
)

// maxFixFiles is as many files as GitHub gives a diff of, and so as reviewers can be shown.
const maxFixFiles = 300

// Git's modes.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeFolder     = "040000"
	modeSubmodule  = "160000"
)

// File is one change of a fix.
type File struct {
	Path    string `json:"path"`
	Content []byte `json:"content,omitempty"`
	Mode    string `json:"mode,omitempty"`
	Delete  bool   `json:"delete,omitempty"`
}

func (f File) object() string {
	return fmt.Sprintf("%x", sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(f.Content)), f.Content...))) //nolint:gosec // as above
}

func (f File) String() string {
	if f.Delete {
		return "deleted " + f.Path
	}
	return cmp.Or(f.Mode, "kept") + " " + f.object() + " " + f.Path
}

var errNoChange = thread.Invalidf("files", "changes nothing; edit the code, or release the turn with the reason why it cannot be fixed")

// ReadFix decodes a fix's files, or refuses it.
func ReadFix(s *thread.FixSubmission) ([]File, error) {
	switch err := cmp.Or(thread.CheckText("note", s.Note, thread.MaxBody), s.Usage.Check()); {
	case err != nil:
		return nil, err
	case len(s.Files) == 0:
		return nil, errNoChange
	case len(s.Files) > maxFixFiles:
		return nil, thread.Invalidf("files", "has %d entries; a fix may change %d", len(s.Files), maxFixFiles)
	}
	files := make([]File, len(s.Files))
	for i, change := range s.Files {
		at := fmt.Sprintf("files[%d].", i)
		file, err := readFile(at, change)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(files[:i], file.clashes) {
			return nil, thread.Invalidf(at+"path", "is, holds or lies under an earlier file; list each file once")
		}
		files[i] = file
	}
	return files, nil
}

func (f File) clashes(other File) bool {
	nested := strings.HasPrefix(f.Path, other.Path+"/") || strings.HasPrefix(other.Path, f.Path+"/")
	return f.Path == other.Path || nested && !f.Delete && !other.Delete
}

func readFile(at string, change thread.FileChange) (file File, err error) {
	if why := forbidden(change.Path); why != "" {
		return file, thread.Refuse(thread.PathForbidden, "%spath %s; leave it out of the fix", at, why)
	}
	file = File{Path: change.Path, Mode: change.Mode, Delete: change.Delete}
	switch err := thread.NormalizePath(at+"path", &file.Path); {
	case err != nil:
		return file, err
	case file.Path == "" || file.Path == ".":
		return file, thread.Invalidf(at+"path", "is required")
	case change.Delete == (change.Content != nil):
		return file, thread.Invalidf(at+"content_base64", "or delete is required, and not both")
	case change.Delete:
		return File{Path: file.Path, Delete: true}, nil
	case !slices.Contains([]string{"", modeFile, modeExecutable, modeLink}, file.Mode):
		return file, thread.Invalidf(at+"mode", "must be %s, %s or %s", modeFile, modeExecutable, modeLink)
	}
	if file.Content, err = base64.StdEncoding.DecodeString(*change.Content); err != nil {
		return file, thread.Invalidf(at+"content_base64", "is not base64")
	}
	if file.Mode == modeLink && !linkStays(file.Path, string(file.Content)) {
		return file, thread.Refuse(thread.PathForbidden, "%spath is a link to somewhere outside the tree, or to what a fix may not change; leave it out", at)
	}
	return file, thread.CheckNoSecret(at+"content_base64", string(file.Content))
}

// forbidden says why a fix may not touch a path; "" if it may.
func forbidden(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return "has a backslash or a control character"
	}
	if path.IsAbs(name) || len(name) > 1 && name[1] == ':' || slices.Contains(strings.Split(name, "/"), "..") {
		return "leaves the tree"
	}
	parts := strings.Split(path.Clean(name), "/")
	for i, part := range parts {
		switch {
		case spells(part, ".git", "git~1"):
			return "is git's own"
		case i == 0 && spells(part, ".github", "github~1"):
			return "is under .github"
		case i == len(parts)-1 && spells(part, "CODEOWNERS", "CODEOW~1"):
			return "is a CODEOWNERS file"
		}
	}
	return ""
}

// spells reports whether some file system takes part for one of the names: macOS ignores case and invisible
// characters, and Windows also a stream's name and final dots and spaces.
func spells(part string, names ...string) bool {
	part, _, _ = strings.Cut(visible(part), ":")
	part = strings.TrimRight(part, ". ")
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(part, name) })
}

func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Cc) {
			return -1
		}
		return r
	}, text)
}

// linkStays allows ".." only at a target's start, since after another link it could lead anywhere.
func linkStays(link, target string) bool {
	down := strings.TrimPrefix(target, "./")
	for strings.HasPrefix(down, "../") {
		down = down[len("../"):]
	}
	reached := path.Join(path.Dir(link), target)
	return target != "" && len(target) <= thread.MaxPath && forbidden(down) == "" && fs.ValidPath(reached) && forbidden(reached) == ""
}

// Entry is what a commit has at a path; zero for nothing.
type Entry struct{ Mode, Object string }

// CheckChange refuses files that would leave the commit as it is, or replace a folder and with it files that nobody
// has listed. was holds each file's entry.
func CheckChange(files []File, was []Entry) error {
	changes := false
	for i, file := range files {
		old := was[i]
		if old.Mode == modeFolder || old.Mode == modeSubmodule {
			return thread.Refuse(thread.PathForbidden, "files[%d].path is a folder or a submodule; name files only", i)
		}
		if file.Delete {
			changes = changes || old.Mode != ""
		} else {
			changes = changes || file.object() != old.Object || cmp.Or(file.Mode, old.Mode) != old.Mode
		}
	}
	if !changes {
		return errNoChange
	}
	return nil
}
