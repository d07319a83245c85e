package checkout

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/conclave/conclave/internal/agent"
)

const sniffBytes = 64 << 10

var nuls = regexp.MustCompile("\x00+")

// WriteDiff writes the whole diff from a commit to the tree's own into the checkout, and returns the file's path.
func (t *Tree) WriteDiff(ctx context.Context, from, name string) (string, error) {
	name = filepath.Join(t.Dir, notesName, name)
	var diff bytes.Buffer
	err := t.diff(ctx, &diff, from)
	if err == nil {
		// With a NUL in it, an agent's tools would take the diff itself for binary.
		err = os.WriteFile(name, nuls.ReplaceAll(diff.Bytes(), []byte("␀")), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("write the diff: %w", err)
	}
	return name, nil
}

// diff ends with the text of the files that git takes for binary only because of their NULs, which UTF-16 has, many
// compilers accept and an author could plant to hide a change.
func (t *Tree) diff(ctx context.Context, diff *bytes.Buffer, from string) error {
	g := t.mirror.git().with("GIT_LITERAL_PATHSPECS=1")
	err := g.stream(ctx, diff, "diff-tree", "-r", "--patch", "--find-renames", "--end-of-options", from, t.head)
	if err != nil || !bytes.Contains(diff.Bytes(), []byte("\nBinary files ")) {
		return err
	}
	counts, err := g.records(ctx, "diff-tree", "-r", "--numstat", "--diff-filter=d", "-z", "--end-of-options", from, t.head)
	if err != nil {
		return err
	}
	for _, count := range counts {
		name, binary := strings.CutPrefix(count, "-\t-\t")
		if !binary {
			continue
		}
		start, err := t.startOf(ctx, name)
		if err == nil && readsAsText(start) {
			err = g.stream(ctx, diff, "diff-tree", "-r", "--patch", "--text", "--end-of-options", from, t.head, "--", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// startOf is the first bytes of one of the commit's files, even one that was left out of the checkout.
func (t *Tree) startOf(ctx context.Context, name string) (string, error) {
	start, err := readStart(filepath.Join(t.Dir, name))
	if err != nil {
		start, err = t.mirror.git().text(ctx, "cat-file", "blob", t.head+":"+name)
	}
	return start[:min(len(start), sniffBytes)], err
}

func readStart(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, sniffBytes))
	return string(start), err
}

// readsAsText reports whether, NULs apart, nine in ten of the characters are printable.
func readsAsText(content string) bool {
	content = strings.ReplaceAll(strings.TrimPrefix(content, "\xff\xfe"), "\x00", "") // the prefix marks UTF-16
	odd := 0
	for _, r := range content {
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			odd++
		}
	}
	return content != "" && odd*10 <= len(content)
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
