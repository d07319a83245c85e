package web

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/thread"
)

const (
	filesPerPage = 12
	maxFileBytes = 256 << 10
	filesKept    = 128
	filePatience = 1500 * time.Millisecond // for all of a page's files
	failureKept  = 30 * time.Second        // so that an outage delays few pages

	contextLines = 3
	maxCodeLines = 24
	maxLineWidth = 300
)

type codeLine struct {
	Number int
	Text   string
	Marked bool
}

type fileKey struct {
	repoID       int64
	commit, path string
}

// file is a file at a commit, which never changes, or why it cannot be shown.
type file struct {
	content, problem string
	retryAt          time.Time
}

type fileCache = lru.Cache[fileKey, file]

func newFileCache() *fileCache {
	cache, _ := lru.New[fileKey, file](filesKept) // fails only for a size below 1
	return cache
}

// addCode gives the first findings the lines around them. It cannot fail, and waits only briefly.
func (c *Console) addCode(ctx context.Context, pull *thread.Pull, findings []*findingView) {
	wanted := map[fileKey][]*findingView{}
	for _, f := range findings {
		if key := (fileKey{pull.RepoID, f.Commit, f.Path}); f.Path != "" && f.Line > 0 && (len(wanted) < filesPerPage || wanted[key] != nil) {
			wanted[key] = append(wanted[key], f)
		}
	}
	var reading sync.WaitGroup
	for key, findings := range wanted {
		reading.Go(func() {
			read := c.readFile(ctx, pull, key)
			for _, f := range findings {
				if f.NoCode = read.problem; f.NoCode == "" {
					f.Code, f.NoCode = excerpt(read.content, f.Line, max(f.Line, f.EndLine))
				}
			}
		})
	}
	reading.Wait()
}

func (c *Console) readFile(ctx context.Context, pull *thread.Pull, key fileKey) file {
	if known, ok := c.files.Get(key); ok && (known.retryAt.IsZero() || time.Now().Before(known.retryAt)) {
		return known
	}
	brief, cancel := context.WithTimeout(ctx, c.filePatience)
	defer cancel()
	content, err := c.GitHub.Repo(pull.Installation, pull.RepoID, pull.Repo).File(brief, key.path, key.commit, maxFileBytes)
	read := file{content: strings.TrimPrefix(string(content), "\uFEFF")}
	switch {
	case errors.Is(err, github.ErrNotFound), errors.Is(err, github.ErrNotFile):
		read.problem = "That commit has no such file."
	case errors.Is(err, github.ErrTooLarge), strings.ContainsRune(read.content, 0):
		read = file{problem: "The file is too large to show here, or is not text."}
	case err != nil:
		read.problem, read.retryAt = "GitHub did not give the code just now.", time.Now().Add(failureKept)
	}
	if ctx.Err() == nil {
		c.files.Add(key, read)
	}
	return read
}

func excerpt(content string, first, last int) (lines []codeLine, problem string) {
	number := 0
	for line := range strings.Lines(content) {
		if number++; number-contextLines > last || len(lines) == maxCodeLines {
			return lines, ""
		}
		if number >= first-contextLines {
			text := thread.Clip(strings.ToValidUTF8(strings.TrimRight(line, "\r\n"), "\uFFFD"), maxLineWidth)
			lines = append(lines, codeLine{Number: number, Text: text, Marked: number >= first && number <= last})
		}
	}
	if number < first {
		return nil, fmt.Sprintf("The file ends at line %d.", number)
	}
	return lines, ""
}

// fileURL is a line's address on GitHub; empty without a path.
func (c *Console) fileURL(repo, commit, path string, line int) string {
	if path == "" {
		return ""
	}
	target := url.URL{Path: "/" + repo + "/blob/" + commit + "/" + path}
	if line > 0 {
		target.Fragment = "L" + strconv.Itoa(line)
	}
	return c.GitHub.WebURL() + target.String()
}
