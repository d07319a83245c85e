package sdk

import (
	"context"
	"fmt"
	"path"
	"strings"
)

const done = "Done."

type writeInput struct {
	Path    string `json:"path" jsonschema:"relative to the repository's root"`
	Content string `json:"content" jsonschema:"the whole file"`
}

func (w *workspace) write(_ context.Context, in writeInput) (string, error) {
	name, err := local(in.Path)
	if err != nil {
		return "", err
	}
	if err := w.root.MkdirAll(path.Dir(name), 0o750); err != nil {
		return "", err
	}
	return done, w.root.WriteFile(name, []byte(in.Content), 0o600) // a file that exists keeps its mode
}

type replaceInput struct {
	Path string `json:"path" jsonschema:"relative to the repository's root"`
	Old  string `json:"old" jsonschema:"the exact text, without line numbers"`
	New  string `json:"new"`
}

func (w *workspace) replace(ctx context.Context, in replaceInput) (string, error) {
	name, err := local(in.Path)
	if err != nil {
		return "", err
	}
	text, err := w.load(name, maxFile)
	if err != nil {
		return "", err
	}
	if n := strings.Count(text, in.Old); n != 1 {
		return "", fmt.Errorf("the old text occurs %d times, not once", n)
	}
	return w.write(ctx, writeInput{Path: name, Content: strings.Replace(text, in.Old, in.New, 1)})
}

type deleteInput struct {
	Path string `json:"path" jsonschema:"relative to the repository's root"`
}

func (w *workspace) delete(_ context.Context, in deleteInput) (string, error) {
	name, err := local(in.Path)
	if err != nil {
		return "", err
	}
	return done, w.root.Remove(name)
}
