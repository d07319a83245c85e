package github

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/goccy/go-json"
)

// maxFile is the largest file whose content GitHub puts in JSON.
const maxFile = 1 << 20

// ErrNotFile is a directory, a submodule or a link that leads out of the repository.
var ErrNotFile = errors.New("not a regular file")

type contentJSON struct {
	Type     string `json:"type"`
	Size     int    `json:"size"`
	Encoding string `json:"encoding"`
	Content  string `json:"content"`
}

// UnmarshalJSON also takes the array that stands for a directory.
func (c *contentJSON) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		c.Type = "dir"
		return nil
	}
	type plain contentJSON
	return json.Unmarshal(data, (*plain)(c))
}

// File reads a file at ref, or on the default branch if ref is empty. Over maxSize or 1 MB it is ErrTooLarge.
// ErrNotFound means that the repository and ref are there and the file is not. GitHub charges for that answer each
// time, while an unchanged file is free.
func (r Repo) File(ctx context.Context, path, ref string, maxSize int) ([]byte, error) {
	address := r.path("/contents/%s", escapePath(path))
	if ref != "" {
		address += "?ref=" + url.QueryEscape(ref)
	}
	file, err := get[contentJSON](ctx, r.client(), address)
	switch {
	case says(err, "no commit found"):
		return nil, fmt.Errorf("reading %s: %s has no ref %q", path, r.name, ref)
	case err != nil:
		return nil, r.absence(ctx, err)
	case file.Type != "file":
		return nil, fmt.Errorf("%s is %w but a %s", path, ErrNotFile, file.Type)
	case file.Size > maxSize || file.Encoding != "base64":
		return nil, fmt.Errorf("%s is %w: %d bytes, of at most %d", path, ErrTooLarge, file.Size, min(maxSize, maxFile))
	}
	content, err := base64.StdEncoding.DecodeString(file.Content)
	if err != nil {
		return nil, fmt.Errorf("decoding %s: %w", path, err)
	}
	return content, nil
}

// absence lets an ErrNotFound through only if the repository itself can be seen.
func (r Repo) absence(ctx context.Context, err error) error {
	if errors.Is(err, ErrNotFound) {
		if hidden := r.Visible(ctx); hidden != nil {
			return hidden
		}
	}
	return err
}

type refJSON struct {
	Ref    string     `json:"ref"`
	Object commitJSON `json:"object"`
}

// BranchHead is the commit at the tip of a branch, or ErrNotFound.
func (r Repo) BranchHead(ctx context.Context, branch string) (string, error) {
	ref, err := get[refJSON](ctx, r.client(), r.path("/git/ref/heads/%s", escapePath(branch)))
	if says(err, "is empty") { // a 409
		return "", fmt.Errorf("the branch is %w: %s has no commits", ErrNotFound, r.name)
	}
	return ref.Object.SHA, r.absence(ctx, err)
}

// Ref is a branch under its full name, which starts with refs/heads/.
type Ref struct {
	Name string
	SHA  string
}

// MergeQueueRefs lists the branches on which merge queues are testing their groups.
func (r Repo) MergeQueueRefs(ctx context.Context) ([]Ref, error) {
	refs, err := get[[]refJSON](ctx, r.client(), r.path("/git/matching-refs/heads/gh-readonly-queue"))
	if says(err, "is empty") {
		return nil, nil
	}
	var queued []Ref
	for _, ref := range refs {
		if strings.HasPrefix(ref.Ref, "refs/heads/gh-readonly-queue/") {
			queued = append(queued, Ref{Name: ref.Ref, SHA: ref.Object.SHA})
		}
	}
	return queued, err
}
