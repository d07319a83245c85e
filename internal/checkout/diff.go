package checkout

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/conclave/conclave/internal/agent"
)

const sniffBytes = 64 << 10

// WriteDiff writes the whole diff from a commit to the tree's own into the checkout, and returns the file's path.
func (t *Tree) WriteDiff(ctx context.Context, from, name string) (string, error) {
	name = filepath.Join(t.Dir, notesName, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return "", fmt.Errorf("write the diff: %w", err)
	}
	file, err := os.Create(name)
	if err != nil {
		return "", fmt.Errorf("write the diff: %w", err)
	}
	err = t.diff(ctx, file, from)
	if err := cmp.Or(err, file.Close()); err != nil {
		return "", fmt.Errorf("write the diff: %w", err)
	}
	return name, nil
}

// diff ends with the text of the files that git takes for binary only because of a stray NUL, which many compilers
// accept and an author could plant to hide a change.
func (t *Tree) diff(ctx context.Context, w io.Writer, from string) error {
	g := t.mirror.git().with("GIT_LITERAL_PATHSPECS=1")
	if err := g.stream(ctx, w, "diff-tree", "-r", "--patch", "--find-renames", "--end-of-options", from, t.head); err != nil {
		return err
	}
	counts, err := g.records(ctx, "diff-tree", "-r", "--numstat", "-z", "--end-of-options", from, t.head)
	if err != nil {
		return err
	}
	for _, count := range counts {
		if name, binary := strings.CutPrefix(count, "-\t-\t"); binary && t.readsAsText(name) {
			patch, err := g.text(ctx, "diff-tree", "-r", "--patch", "--text", "--end-of-options", from, t.head, "--", name)
			if err == nil {
				_, err = io.WriteString(w, strings.ReplaceAll(patch, "\x00", "␀")+"\n")
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// readsAsText reports whether nine in ten of a file's first characters are printable.
func (t *Tree) readsAsText(name string) bool {
	file, err := os.Open(filepath.Join(t.Dir, name))
	if err != nil {
		return false // it was deleted or left out
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, sniffBytes))
	odd := 0
	for _, r := range string(start) {
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			odd++
		}
	}
	return err == nil && odd*10 <= len(start)
}

// ChangedLines reads a file from WriteDiff, and gives the lines that it adds or changes in each file.
func ChangedLines(diffFile string) (map[string][]agent.LineRange, error) {
	file, err := os.Open(diffFile)
	if err != nil {
		return nil, fmt.Errorf("read the diff: %w", err)
	}
	defer file.Close()
	changed := map[string][]agent.LineRange{}
	name, inHunk, next := "", false, 0
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadString('\n')
		switch {
		case errors.Is(err, io.EOF):
			return changed, nil
		case err != nil:
			return nil, fmt.Errorf("read the diff: %w", err)
		case strings.HasPrefix(line, "diff "):
			inHunk = false
		case strings.HasPrefix(line, "@@ "):
			_, added, _ := strings.Cut(line, "+")
			if _, err := fmt.Sscanf(added, "%d", &next); err != nil {
				return nil, fmt.Errorf("read the diff's line %q: %w", line, err)
			}
			inHunk = true
		case !inHunk:
			if header, ok := strings.CutPrefix(line, "+++ "); ok {
				name = headerPath(header)
			}
		case line[0] == ' ':
			next++
		case line[0] == '+':
			if ranges := changed[name]; len(ranges) > 0 && ranges[len(ranges)-1].End == next-1 {
				ranges[len(ranges)-1].End = next
			} else {
				changed[name] = append(ranges, agent.LineRange{Start: next, End: next})
			}
			next++
		}
	}
}

// headerPath undoes git's spelling: a tab after a name with a space, and C's quoting around an odd one.
func headerPath(header string) string {
	header = strings.TrimRight(header, "\t\n")
	if unquoted, err := strconv.Unquote(header); err == nil {
		header = unquoted
	}
	return strings.TrimPrefix(header, "b/")
}
