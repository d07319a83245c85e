package github

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"path"
	"unicode/utf8"

	gh "github.com/google/go-github/v66/github"
)

// ErrNoChange is a set of changes that leaves the tree as it was.
var ErrNoChange = errors.New("the files are unchanged")

// FileChange writes or deletes one file. Its path must be clean and relative.
type FileChange struct {
	Path    string
	Content []byte
	// Mode is 100644, 100755 or 120000. If empty, an executable stays one and anything else is 100644.
	Mode   string
	Delete bool
}

// Commit is a commit's place in history.
type Commit struct {
	SHA     string
	Tree    string
	Message string
	Parents []string
}

// Commit reads one commit.
func (r Repo) Commit(ctx context.Context, sha string) (Commit, error) {
	c, err := get[struct {
		SHA     string       `json:"sha"`
		Message string       `json:"message"`
		Tree    commitJSON   `json:"tree"`
		Parents []commitJSON `json:"parents"`
	}](ctx, r.client(), r.path("/git/commits/%s", escapeSegment(sha)))
	parents := each(c.Parents, func(p commitJSON) string { return p.SHA })
	return Commit{SHA: c.SHA, Tree: c.Tree.SHA, Message: c.Message, Parents: parents}, err
}

// CommitFiles makes a commit on parent and returns its id. No branch moves, so it is safe to repeat. Deleting a file
// that is not there changes nothing.
func (r Repo) CommitFiles(ctx context.Context, parent, message string, changes []FileChange) (string, error) {
	base, err := r.Commit(ctx, parent)
	if err != nil {
		return "", err
	}
	old := treeReader{repo: r, root: base.Tree, dirs: map[string][]treeEntryJSON{}}
	var entries []*gh.TreeEntry
	for _, change := range changes {
		was, err := old.find(ctx, change.Path)
		if err != nil {
			return "", err
		}
		if change.Delete && (was.Path == "" || was.Type == "tree") {
			continue
		}
		entry, err := r.treeEntry(ctx, change, was.Mode)
		if err != nil {
			return "", err
		}
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return "", unsentError{ErrNoChange}
	}
	tree, err := r.createObject(ctx, "trees", struct {
		Base    string          `json:"base_tree"`
		Entries []*gh.TreeEntry `json:"tree"`
	}{base.Tree, entries})
	if err != nil {
		return "", err
	}
	if tree == base.Tree {
		return "", unsentError{ErrNoChange}
	}
	// With no author or committer, GitHub signs the commit as the App.
	return r.createObject(ctx, "commits", struct {
		Message string   `json:"message"`
		Tree    string   `json:"tree"`
		Parents []string `json:"parents"`
	}{message, tree, []string{base.SHA}})
}

// treeEntry sends text within the tree, which saves a write. An entry with neither content nor id is a deletion.
func (r Repo) treeEntry(ctx context.Context, change FileChange, oldMode string) (*gh.TreeEntry, error) {
	entry := &gh.TreeEntry{Path: &change.Path, Type: new("blob"), Mode: new("100644")}
	if change.Mode != "" {
		entry.Mode = &change.Mode
	} else if oldMode == "100755" {
		entry.Mode = &oldMode
	}
	switch content := change.Content; {
	case change.Delete:
	case len(content) > 0 && utf8.Valid(content) && !bytes.Contains(content, []byte{0}):
		entry.Content = new(string(content))
	default:
		blob, err := r.createObject(ctx, "blobs",
			gh.Blob{Content: new(base64.StdEncoding.EncodeToString(content)), Encoding: new("base64")})
		if err != nil {
			return nil, err
		}
		entry.SHA = &blob
	}
	return entry, nil
}

func (r Repo) createObject(ctx context.Context, kind string, body any) (string, error) {
	var made commitJSON
	err := r.write(ctx, http.MethodPost, r.path("/git/%s", kind), body, &made)
	return made.SHA, err
}

// CreateBranch starts a branch at sha. If the name is taken it is ErrInvalid, and BranchHead tells by what.
func (r Repo) CreateBranch(ctx context.Context, branch, sha string) error {
	return r.write(ctx, http.MethodPost, r.path("/git/refs"), struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	}{BranchRef(branch), sha}, nil)
}

type treeEntryJSON struct {
	Path string `json:"path"`
	Mode string `json:"mode"`
	Type string `json:"type"`
	SHA  string `json:"sha"`
}

// A treeReader reads one directory at a time, since GitHub cuts a large recursive listing short.
type treeReader struct {
	repo Repo
	root string
	dirs map[string][]treeEntryJSON
}

// find returns the entry at name, or a zero one.
func (t treeReader) find(ctx context.Context, name string) (treeEntryJSON, error) {
	if name == "." || name == "/" {
		return treeEntryJSON{Type: "tree", SHA: t.root}, nil
	}
	dir, err := t.find(ctx, path.Dir(name))
	if err != nil || dir.Type != "tree" {
		return treeEntryJSON{}, err
	}
	if _, read := t.dirs[dir.SHA]; !read {
		tree, err := get[struct {
			Entries []treeEntryJSON `json:"tree"`
		}](ctx, t.repo.client(), t.repo.path("/git/trees/%s", dir.SHA))
		if err != nil {
			return treeEntryJSON{}, err
		}
		t.dirs[dir.SHA] = tree.Entries
	}
	for _, entry := range t.dirs[dir.SHA] {
		if entry.Path == path.Base(name) {
			return entry, nil
		}
	}
	return treeEntryJSON{}, nil
}
