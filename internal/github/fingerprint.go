package github

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// maxAnchoredFiles bounds the files read for one fingerprint. In the others, hunks are placed by line number.
const maxAnchoredFiles = 20

var (
	indexLine  = regexp.MustCompile(`^index ([0-9a-f]{7})[0-9a-f]*\.\.[0-9a-f]+( \d+)?\n`)
	hunkHeader = regexp.MustCompile(`^@@ -(\d+)`)
)

// DiffFingerprint is equal for two heads only if they make the same change: the same lines in the same places, names,
// modes and binary contents. A rebase that leaves the hunks and their context alone keeps it. It is "" when GitHub
// cannot give the change whole, and "" equals nothing. It takes two calls, and one for each of up to 20 edited files.
func (r Repo) DiffFingerprint(ctx context.Context, base, head string) (string, error) {
	fingerprint, err := r.fingerprint(ctx, base, head)
	if errors.Is(err, ErrTooLarge) {
		return "", nil
	}
	return fingerprint, err
}

func (r Repo) fingerprint(ctx context.Context, base, head string) (string, error) {
	changes, err := r.compare(ctx, base, head)
	if err != nil || changes.Cut {
		return "", err
	}
	diff, err := r.Diff(ctx, changes.MergeBase, head)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	if hashDiff(sum, diff) < len(changes.Files) {
		return "", nil
	}
	reads := 0
	for _, f := range changes.Files {
		fmt.Fprintf(sum, "\x00%q %q %s ", f.Path, f.PreviousPath, f.Status)
		if f.Patch == "" {
			if f.Blob == "" && f.Status != "removed" {
				return "", nil
			}
			fmt.Fprint(sum, f.Blob)
			continue
		}
		var old []byte
		hunks := parseHunks(f.Patch)
		if f.Status != "added" && f.Status != "removed" && reads < maxAnchoredFiles {
			reads++
			old, err = r.File(ctx, cmp.Or(f.PreviousPath, f.Path), changes.MergeBase, maxFile)
			if err != nil && !errors.Is(err, ErrTooLarge) && !errors.Is(err, ErrNotFile) && !errors.Is(err, ErrNotFound) {
				return "", err
			}
		}
		for _, h := range hunks {
			fmt.Fprint(sum, h.place(string(old)), ";")
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// hashDiff writes a diff without what a rebase changes (the ids of text blobs, and hunk headers) and counts its files.
// A line of a file's content always starts with a space, a sign or a backslash, so none is mistaken for a header.
func hashDiff(w io.Writer, diff []byte) (files int) {
	var oldBlob []byte
	for line := range bytes.Lines(diff) {
		switch index := indexLine.FindSubmatch(line); {
		case index != nil:
			oldBlob = index[1]
			fmt.Fprintf(w, "index%s\n", index[2])
		case bytes.HasPrefix(line, []byte("@@ ")):
			fmt.Fprintln(w, "@@")
		case bytes.HasPrefix(line, []byte("Binary files ")):
			fmt.Fprintf(w, "binary from %s\n", oldBlob)
		default:
			if bytes.HasPrefix(line, []byte("diff --git ")) {
				files++
			}
			_, _ = w.Write(line)
		}
	}
	return files
}

// A hunk replaces the text old, which starts on a line of the old file.
type hunk struct {
	line int
	old  []byte
}

func parseHunks(patch string) []hunk {
	var hunks []hunk
	for line := range strings.Lines(patch) {
		if header := hunkHeader.FindStringSubmatch(line); header != nil {
			start, _ := strconv.Atoi(header[1])
			hunks = append(hunks, hunk{line: start})
		} else if len(hunks) > 0 && (line[0] == ' ' || line[0] == '-') {
			last := &hunks[len(hunks)-1]
			last.old = append(last.old, line[1:]...)
		}
	}
	return hunks
}

// place says where in file the hunk applies. Its context says it all, unless the file holds that text twice: then the
// same lines could be moved to the other place unnoticed, so only the line number will do.
func (h hunk) place(file string) string {
	old := strings.TrimSuffix(string(h.old), "\n")
	if first := strings.Index(file, old); old != "" && first >= 0 && !strings.Contains(file[first+1:], old) {
		return "by context"
	}
	return "line " + strconv.Itoa(h.line)
}
