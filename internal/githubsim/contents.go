package githubsim

import (
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	maxInlineBytes = 1 << 20
	maxFolderSize  = 1000
)

type contentJSON struct {
	Type     string  `json:"type"`
	Name     string  `json:"name"`
	Path     string  `json:"path"`
	SHA      string  `json:"sha"`
	Size     int     `json:"size"`
	Encoding string  `json:"encoding,omitempty"`
	Content  *string `json:"content,omitempty"`
	Target   string  `json:"target,omitempty"`
}

func describe(name string, e entry) contentJSON {
	kind := map[string]string{Regular: "file", Executable: "file", Symlink: "symlink", Submodule: "submodule", directory: "dir"}
	return contentJSON{Type: kind[e.mode], Name: path.Base(name), Path: name, SHA: e.sha}
}

func (c *call) getContents() (any, error) {
	at, err := c.repo.resolve(c.query.Get("ref"))
	if err != nil {
		return nil, refuse(404, "No commit found for the ref %s", c.query.Get("ref"))
	}
	entries := tree{"": {directory, at.tree}}
	if err := c.repo.walk(at.tree, "", true, func(name string, e entry) { entries[name] = e }); err != nil {
		return nil, err
	}
	name := strings.Trim(c.vars["path"], "/")
	e, present := entries[name]
	switch {
	case !present:
		return nil, errNotFound
	case e.mode == Submodule:
		return describe(name, e), nil
	case e.mode == directory:
		listing := []contentJSON{}
		err := c.repo.walk(e.sha, "", false, func(child string, e entry) { listing = append(listing, describe(path.Join(name, child), e)) })
		return firstN(listing, maxFolderSize), err
	}
	content, err := c.repo.read("blob", e.sha)
	if target := entries[path.Join(path.Dir(name), content)]; e.mode == Symlink && (target.mode == Regular || target.mode == Executable) {
		e = target
		content, err = c.repo.read("blob", e.sha)
	}
	out := describe(name, e)
	out.Size = len(content)
	switch {
	case e.mode == Symlink:
		out.Target = content
	case c.accepts("raw"):
		return raw{"application/vnd.github.raw", content}, err
	case len(content) > maxInlineBytes:
		out.Encoding, out.Content = "none", new("")
	default:
		out.Encoding, out.Content = "base64", new(wrappedBase64(content))
	}
	return out, err
}

// wrappedBase64 breaks lines as GitHub does, which trips a strict decoder.
func wrappedBase64(content string) string {
	var out strings.Builder
	for chunk := range slices.Chunk([]byte(content), 45) {
		out.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
	}
	return out.String()
}

// ReadFile returns a file's content and mode at a branch or commit.
func (h *Repo) ReadFile(ref, name string) (content, mode string, err error) {
	defer h.sim.lock()()
	at, err := h.repo.resolve(ref)
	if err != nil {
		return "", "", err
	}
	files, err := h.repo.readTree(at.tree)
	if err == nil {
		content, err = h.repo.read("blob", files[name].sha)
	}
	if err != nil {
		return "", "", fmt.Errorf("reading %s at %s: %w", name, ref, err)
	}
	return content, files[name].mode, nil
}
