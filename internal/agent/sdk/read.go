package sdk

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/conclave/conclave/thread"
)

const (
	maxFile       = 32 << 20
	maxSearchFile = 2 << 20
	pageBytes     = 64 << 10
	maxLine       = 256 << 10 // a longer line is refused, not clipped, so that nothing hides at its end
	maxMatches    = 200
	maxMatchText  = 300
)

type readInput struct {
	Path  string `json:"path" jsonschema:"relative to the repository's root"`
	Line  int    `json:"line,omitempty" jsonschema:"the first line to read; 1 unless given"`
	Count int    `json:"count,omitempty" jsonschema:"how many lines; a full page unless given"`
}

func (w *workspace) read(_ context.Context, in readInput) (string, error) {
	name, err := local(in.Path)
	if err != nil {
		return "", err
	}
	text, err := w.load(name, maxFile)
	if err != nil {
		return "", err
	}
	var page strings.Builder
	first, n := max(in.Line, 1), 0
	for line := range strings.Lines(text) {
		if n++; n < first {
			continue
		}
		if n > first && (page.Len()+len(line) > pageBytes || n-first == in.Count) {
			return page.String() + fmt.Sprintf("[There is more: read on from line %d.]", n), nil
		}
		if len(line) > maxLine {
			return "", fmt.Errorf("line %d is longer than %d KB", n, maxLine>>10)
		}
		fmt.Fprintf(&page, "%d\t%s\n", n, strings.TrimSuffix(line, "\n"))
		if name == w.diff && n <= len(w.diffSeen) {
			w.diffSeen[n-1] = true
		}
	}
	return page.String() + fmt.Sprintf("[The file ends at line %d.]", n), nil
}

// openDiff returns the diff's first page, and from then on tracks which of its lines are read.
func (w *workspace) openDiff(ctx context.Context, name string) (string, error) {
	text, err := w.load(name, maxFile)
	if err != nil {
		return "", err
	}
	w.diff = name
	for range strings.Lines(text) {
		w.diffSeen = append(w.diffSeen, false)
	}
	page, err := w.read(ctx, readInput{Path: name})
	return strings.ToValidUTF8(page, "\uFFFD"), err
}

// unreadDiffLine is the first line that the model has not been given, or 0.
func (w *workspace) unreadDiffLine() int { return slices.Index(w.diffSeen, false) + 1 }

type listInput struct {
	Path string `json:"path,omitempty" jsonschema:"relative to the repository's root; the root unless given"`
}

func (w *workspace) list(_ context.Context, in listInput) (string, error) {
	name, err := local(in.Path)
	if err != nil {
		return "", err
	}
	entries, err := fs.ReadDir(w.root.FS(), name)
	if err != nil {
		return "", err
	}
	var listing strings.Builder
	for i, entry := range entries {
		switch {
		case listing.Len() > pageBytes:
			return listing.String() + fmt.Sprintf("[And %d more.]", len(entries)-i), nil
		case isGit(entry.Name()):
		case entry.IsDir():
			listing.WriteString(entry.Name() + "/\n")
		default:
			listing.WriteString(entry.Name() + "\n")
		}
	}
	return cmp.Or(listing.String(), "[The folder is empty.]"), nil
}

type searchInput struct {
	Pattern string `json:"pattern" jsonschema:"a regular expression in RE2 syntax, matched against each line"`
	Path    string `json:"path,omitempty" jsonschema:"a file or folder; the whole repository unless given"`
}

func (w *workspace) search(ctx context.Context, in searchInput) (string, error) {
	start, err := local(in.Path)
	if err != nil {
		return "", err
	}
	pattern, err := regexp.Compile(in.Pattern)
	if err != nil {
		return "", err
	}
	var found []string
	passedOver := 0
	err = fs.WalkDir(w.root.FS(), start, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case len(found) > maxMatches:
			return fs.SkipAll
		case entry.IsDir() && isGit(entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular() || isGit(entry.Name()) || name == w.diff && name != start:
			return nil
		}
		if text, err := w.load(name, maxSearchFile); err == nil && !strings.ContainsRune(text, 0) {
			found = appendMatches(found, pattern, name, text)
		} else {
			passedOver++
		}
		return nil
	})
	if len(found) > maxMatches {
		found = append(found[:maxMatches], "[There are more: narrow the search.]")
	}
	if passedOver > 0 {
		found = append(found, fmt.Sprintf("[Binary or large files not searched: %d.]", passedOver))
	}
	return cmp.Or(strings.Join(found, "\n"), "[No match.]"), err
}

func appendMatches(found []string, pattern *regexp.Regexp, name, text string) []string {
	n := 0
	for line := range strings.Lines(text) {
		n++
		if line = strings.TrimRight(line, "\r\n"); len(found) <= maxMatches && pattern.MatchString(line) {
			found = append(found, fmt.Sprintf("%s:%d: %s", name, n, thread.Clip(line, maxMatchText)))
		}
	}
	return found
}
