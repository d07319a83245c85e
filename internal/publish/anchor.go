package publish

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/thread"
)

// maxInline bounds the comments of one review, which GitHub must store within one request's time.
const maxInline = 50

// anchor is lines of one hunk, on the new side of the diff.
type anchor struct {
	first, last int
	exact       bool // they are all the lines that the finding names
}

// anchorAll places the findings in the diff of the thread's head, and leaves out those that have no sure place.
func anchorAll(ctx context.Context, gh github.Repo, t *thread.Thread, findings []*gate.Standing) (map[string]anchor, error) {
	diffs := map[string][]github.ChangedFile{} // by head
	fileAt := func(round *thread.Round, path string) (github.ChangedFile, error) {
		files, known := diffs[round.HeadSHA]
		if !known {
			changes, err := gh.ChangedFiles(ctx, round.Base(), round.HeadSHA, t.Pull.Number)
			if err != nil && !hopeless(err) && !errors.Is(err, github.ErrTooLarge) {
				return github.ChangedFile{}, fmt.Errorf("read the diff of %s: %w", round.HeadSHA, err)
			}
			files, diffs[round.HeadSHA] = changes.Files, changes.Files
		}
		if i := slices.IndexFunc(files, func(f github.ChangedFile) bool { return f.Path == path }); i >= 0 {
			return files[i], nil
		}
		return github.ChangedFile{}, nil
	}
	anchors := map[string]anchor{}
	for _, s := range findings {
		if s.Path == "" || s.Line == 0 || len(anchors) == maxInline {
			continue
		}
		now, err := fileAt(t.Current(), s.Path)
		if err != nil {
			return nil, err
		}
		then, err := fileAt(t.RoundAt(s.Round), s.Path)
		if err != nil {
			return nil, err
		}
		if a, ok := anchorIn(now, then, s.Line, max(s.Line, s.EndLine)); ok {
			anchors[s.ID] = a
		}
	}
	return anchors, nil
}

// anchorIn finds the lines that were first to last in one version of a file in another.
func anchorIn(now, then github.ChangedFile, first, last int) (anchor, bool) {
	hunks := hunksOf(now.Patch)
	if now.Blob != then.Blob {
		return follow(hunks, hunksOf(then.Patch), first, last)
	}
	for _, h := range hunks {
		if a := (anchor{first: max(first, h.start), last: min(last, h.start+len(h.lines)-1)}); a.first <= a.last {
			a.exact = a.first == first && a.last == last
			return a, true
		}
	}
	return anchor{}, false
}

// follow goes by the lines' text, provided that each diff has it just once.
func follow(now, then []hunk, first, last int) (anchor, bool) {
	i := slices.IndexFunc(then, func(h hunk) bool { return h.start <= first && last < h.start+len(h.lines) })
	if i < 0 {
		return anchor{}, false
	}
	lines := then[i].lines[first-then[i].start : last-then[i].start+1]
	starts := occurrences(now, lines)
	if len(starts) != 1 || len(occurrences(then, lines)) != 1 {
		return anchor{}, false
	}
	return anchor{first: starts[0], last: starts[0] + last - first, exact: true}, true
}

func occurrences(hunks []hunk, lines []string) (starts []int) {
	for _, h := range hunks {
		for i := 0; i+len(lines) <= len(h.lines) && len(starts) < 2; i++ {
			if slices.Equal(h.lines[i:i+len(lines)], lines) {
				starts = append(starts, h.start+i)
			}
		}
	}
	return starts
}

// hunk is the new side of one hunk: added and context lines.
type hunk struct {
	start int
	lines []string
}

var hunkHeader = regexp.MustCompile(`^@@ -\S+ \+(\d{1,9})`)

func hunksOf(patch string) []hunk {
	var hunks []hunk
	for line := range strings.Lines(patch) {
		if header := hunkHeader.FindStringSubmatch(line); header != nil {
			start, _ := strconv.Atoi(header[1]) // at most nine digits
			hunks = append(hunks, hunk{start: start})
		} else if len(hunks) > 0 && (line[0] == '+' || line[0] == ' ') {
			h := &hunks[len(hunks)-1]
			h.lines = append(h.lines, strings.TrimSuffix(line[1:], "\n"))
		}
	}
	return hunks
}
