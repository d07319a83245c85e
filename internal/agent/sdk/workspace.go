package sdk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/conclave/conclave/internal/wire"
)

// workspace is the checkout as a model's tools see it.
type workspace struct {
	root     *os.Root
	tools    []tool
	diff     string // its path, or ""
	diffSeen []bool // by line, from 0
}

type tool struct {
	toolSpec
	use func(ctx context.Context, input string) (string, error)
}

func newTool[In any](name, description string, use func(context.Context, In) (string, error)) tool {
	return tool{toolSpec{name, description, wire.Schema(reflect.TypeFor[In]())}, func(ctx context.Context, input string) (string, error) {
		var in In
		if err := wire.Decode([]byte(input), &in); err != nil {
			return "", err
		}
		return use(ctx, in)
	}}
}

func newWorkspace(root *os.Root, mayEdit bool) *workspace {
	w := &workspace{root: root}
	w.tools = []tool{
		newTool("read", "Read one page of a file, with line numbers.", w.read),
		newTool("list", "List a folder.", w.list),
		newTool("search", "Find the lines that match a regular expression, in a file or under a folder.", w.search),
	}
	if mayEdit {
		w.tools = append(w.tools,
			newTool("write", "Create or overwrite a file.", w.write),
			newTool("replace", "Replace text that occurs exactly once in a file.", w.replace),
			newTool("delete", "Delete a file.", w.delete))
	}
	return w
}

func (w *workspace) specs() []toolSpec {
	specs := make([]toolSpec, len(w.tools))
	for i, t := range w.tools {
		specs[i] = t.toolSpec
	}
	return specs
}

// useAll answers every call. A tool's failure is for the model to deal with, and does not fail the turn.
func (w *workspace) useAll(ctx context.Context, calls []call) []callResult {
	results := make([]callResult, len(calls))
	for i, c := range calls {
		text, err := "", fmt.Errorf("a step has at most %d calls", maxCalls)
		if i < maxCalls {
			text, err = w.use(ctx, c)
		}
		if err != nil {
			text = "Error: " + err.Error()
		}
		results[i] = callResult{id: c.id, text: strings.ToValidUTF8(text, "\uFFFD"), failed: err != nil}
	}
	return results
}

func (w *workspace) use(ctx context.Context, c call) (string, error) {
	if c.name == submitTool { // an accepted answer has ended the turn
		return "", errors.New("not accepted yet")
	}
	i := slices.IndexFunc(w.tools, func(t tool) bool { return t.name == c.name })
	if i < 0 {
		return "", fmt.Errorf("there is no tool %.100q", c.name)
	}
	return w.tools[i].use(ctx, c.input)
}

// local cleans a model's path, or refuses it. os.Root is what stops a link from leading outside.
func local(name string) (string, error) {
	name = path.Clean(filepath.ToSlash(name))
	if !filepath.IsLocal(name) {
		return "", errors.New("the path must be relative to the repository's root and stay inside it")
	}
	if slices.ContainsFunc(strings.Split(name, "/"), isGit) {
		return "", errors.New(".git is out of bounds")
	}
	return name, nil
}

// isGit also knows the spellings that Windows and macOS take for .git.
func isGit(name string) bool {
	name = strings.ToLower(strings.TrimRight(name, ". "))
	return name == ".git" || name == "git~1"
}

// load reads a regular file of up to limit bytes.
func (w *workspace) load(name string, limit int64) (string, error) {
	info, err := w.root.Stat(name)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file", name)
	case info.Size() > limit:
		return "", fmt.Errorf("%s is larger than %d MB", name, limit>>20)
	}
	data, err := w.root.ReadFile(name)
	return string(data), err
}
