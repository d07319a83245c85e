package githubsim

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxDiffFiles  = 300
	maxDiffLines  = 20_000
	maxPatchBytes = 1 << 20
	emptyTree     = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
)

type diff struct {
	text  string
	files []fileJSON
}

type fileJSON struct {
	SHA              string `json:"sha"`
	Filename         string `json:"filename"`
	PreviousFilename string `json:"previous_filename,omitempty"`
	Status           string `json:"status"`
	Additions        int    `json:"additions"`
	Deletions        int    `json:"deletions"`
	Changes          int    `json:"changes"`
	Patch            string `json:"patch,omitempty"`
}

// diff runs from the merge base to head; from nothing, if base is nil.
func (n *network) diff(ctx context.Context, base, head *commit) (*diff, error) {
	start := emptyTree
	if base != nil {
		common := mergeBase(base, head)
		if common == nil {
			return nil, refuse(404, "No common ancestor between %s and %s.", base.sha, head.sha)
		}
		start = common.sha
	}
	switch {
	case start == head.sha:
		return parseDiff(""), nil
	case head.synthetic():
		return parseDiff(cmp.Or(head.diff, "diff --git a/change.txt b/change.txt\nnew file mode 100644\n--- /dev/null\n+++ b/change.txt\n@@ -0,0 +1 @@\n+"+head.sha+"\n")), nil
	}
	key := [2]string{start, head.sha}
	if n.diffs[key] == nil {
		out, err := n.git(ctx, n.dir, "diff-tree", "-r", "-p", "-M", start, head.sha).Output()
		if err != nil {
			return nil, fmt.Errorf("comparing with git: %w", err)
		}
		d := parseDiff(string(out))
		before, errBefore := n.readTree(cmp.Or(n.commits[start], &commit{}).tree)
		after, errAfter := n.readTree(head.tree)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return nil, err
		}
		for i, f := range d.files {
			d.files[i].SHA = cmp.Or(after[f.Filename].sha, before[f.Filename].sha)
		}
		n.diffs[key] = d
	}
	return n.diffs[key], nil
}

func parseDiff(text string) *diff {
	d := &diff{text: text, files: []fileJSON{}}
	for _, section := range strings.Split("\n"+text, "\ndiff --git ")[1:] {
		f := parseFile(strings.TrimSuffix(section, "\n"))
		if last := len(d.files) - 1; last >= 0 && d.files[last].Filename == f.Filename {
			// git shows a change of type, as from a file to a link, as a removal and an addition.
			f.Status, f.Deletions = "changed", d.files[last].Deletions
			d.files = d.files[:last]
		}
		f.Changes = f.Additions + f.Deletions
		d.files = append(d.files, f)
	}
	return d
}

func parseFile(section string) fileJSON {
	header, hunks, hasHunks := strings.Cut(section, "\n@@")
	names, _, _ := strings.Cut(header, "\n") // "a/NAME b/NAME", unless it is a rename
	f := fileJSON{Filename: strings.TrimPrefix(unquote(names[:len(names)/2]), "a/"), Status: "modified"}
	for line := range strings.SplitSeq(header, "\n") {
		if name, ok := strings.CutPrefix(line, "rename from "); ok {
			f.PreviousFilename, f.Status = unquote(name), "renamed"
		} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
			f.Filename = unquote(name)
		} else if strings.HasPrefix(line, "new file mode") {
			f.Status = "added"
		} else if strings.HasPrefix(line, "deleted file mode") {
			f.Status = "removed"
		}
	}
	f.Additions, f.Deletions = strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
	if hasHunks && len(hunks) <= maxPatchBytes && f.Additions+f.Deletions <= maxDiffLines {
		f.Patch = "@@" + hunks
	}
	return f
}

// unquote undoes git's quoting of unusual paths, whose escapes are also Go's.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// media is the diff as the diff media type serves it: whole or not at all.
func (d *diff) media() (any, error) {
	var r *refusal
	switch {
	case len(d.files) > maxDiffFiles:
		r = refuse(406, "Sorry, the diff exceeded the maximum number of files (%d).", maxDiffFiles)
	case strings.Count(d.text, "\n") > maxDiffLines:
		r = refuse(406, "Sorry, the diff exceeded the maximum number of lines (%d)", maxDiffLines)
	default:
		return raw{"application/vnd.github.diff; charset=utf-8", d.text}, nil
	}
	r.Errors = []fieldError{{Code: "too_large"}}
	return nil, r
}

func firstN[T any](items []T, n int) []T { return items[:min(n, len(items))] }

const (
	maxListedCommits = 250
	maxListedFiles   = 3000
)

func (c *call) compare() (any, error) {
	baseName, headName, _ := strings.Cut(c.vars["basehead"], "...")
	base, baseErr := c.repo.resolve(baseName)
	head, headErr := c.repo.resolve(headName)
	if baseErr != nil || headErr != nil || headName == "" {
		return nil, errNotFound
	}
	d, err := c.repo.diff(c.life, base, head)
	if err != nil {
		return nil, err
	}
	if c.accepts("diff") {
		return d.media()
	}
	common := mergeBase(base, head)
	ahead, behind := head.since(base), 0
	if !head.synthetic() {
		behind = len(base.since(head))
	}
	status := [2][2]string{{"identical", "behind"}, {"ahead", "diverged"}}[min(len(ahead), 1)][min(behind, 1)]
	listed, files := ahead[max(0, len(ahead)-maxListedCommits):], firstN(d.files, maxDiffFiles)
	if c.query.Has("page") || c.query.Has("per_page") {
		if listed = page(c, ahead); c.pageNumber() > 1 {
			files = nil
		}
	}
	return struct {
		Base      commitJSON   `json:"base_commit"`
		MergeBase commitJSON   `json:"merge_base_commit"`
		Status    string       `json:"status"`
		AheadBy   int          `json:"ahead_by"`
		BehindBy  int          `json:"behind_by"`
		Total     int          `json:"total_commits"`
		Commits   []commitJSON `json:"commits"`
		Files     []fileJSON   `json:"files,omitzero"`
	}{base.json(), common.json(), status, len(ahead), behind, len(ahead), mapped(listed, (*commit).json), files}, nil
}
