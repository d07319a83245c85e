package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Workspace is the user's own repository. It is read with their git settings, and never written to.
type Workspace struct {
	Root   string
	Head   string
	Branch string // empty if HEAD is detached

	git git
}

// OpenWorkspace finds the repository that holds a folder.
func OpenWorkspace(ctx context.Context, dir string) (*Workspace, error) {
	// Without optional locks, git does not refresh the index of a submodule that it looks into.
	g := git{dir: dir, env: append(os.Environ(), "GIT_OPTIONAL_LOCKS=0"), config: []string{
		"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false",
	}}
	root, err := g.text(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("find the repository; run this inside one: %w", err)
	}
	g.dir = root
	w := &Workspace{Root: root, git: g}
	if w.Head = w.commit(ctx, "HEAD"); w.Head == "" {
		return nil, errors.New("the repository has no commit yet; make one to compare with")
	}
	w.Branch, err = g.text(ctx, "branch", "--show-current")
	return w, err
}

// commit is the commit that a name stands for, or "".
func (w *Workspace) commit(ctx context.Context, name string) string {
	sha, err := w.git.text(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil {
		return ""
	}
	return sha
}

// Follows reports whether HEAD is meant to succeed a pull request's head: that head is, or once was, a remote's branch
// that has this branch's name or to which HEAD was pushed.
func (w *Workspace) Follows(ctx context.Context, head string) bool {
	if w.git.run(ctx, "merge-base", "--is-ancestor", "--end-of-options", w.Head, head) == nil {
		return false
	}
	refs, _ := w.git.text(ctx, "for-each-ref", "--format=%(refname)", "--points-at", w.Head, "refs/remotes") // none, on failure
	if w.Branch != "" {
		named, _ := w.git.text(ctx, "for-each-ref", "--format=%(refname)", "refs/remotes/*/"+w.Branch)
		refs += "\n" + named
	}
	return slices.ContainsFunc(strings.Fields(refs), func(ref string) bool {
		log, _ := w.git.text(ctx, "rev-list", "--walk-reflogs", ref, "--")
		past := strings.Fields(log)
		// A clone logs nothing, so what it got is known only as the value before the oldest entry.
		return slices.Contains(past, head) || w.commit(ctx, ref) == head || w.commit(ctx, fmt.Sprintf("%s@{%d}", ref, len(past))) == head
	})
}
