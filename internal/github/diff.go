package github

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
)

// maxComparedFiles is where GitHub stops listing the files of a comparison.
const maxComparedFiles = 300

// ChangedFile is one file of a diff.
type ChangedFile struct {
	Path string `json:"filename"`
	// PreviousPath is set for a rename or a copy.
	PreviousPath string `json:"previous_filename,omitempty"`
	Status       string `json:"status"`
	Blob         string `json:"sha"`
	// Patch is the file's hunks. It is empty for a binary or very large file, and where no line changed.
	Patch string `json:"patch,omitempty"`
}

// Changes lists the files of a diff.
type Changes struct {
	MergeBase string
	Files     []ChangedFile
	// Cut says that there may be more files than GitHub would list.
	Cut bool
}

// Paths lists every name that the change touches, both of a rename.
func (c Changes) Paths() []string {
	var paths []string
	for _, f := range c.Files {
		paths = append(paths, f.Path)
		if f.PreviousPath != "" {
			paths = append(paths, f.PreviousPath)
		}
	}
	return paths
}

type commitJSON struct {
	SHA string `json:"sha"`
}

// MergeBase finds where head left base. Each is a commit or a branch, here and below.
func (r Repo) MergeBase(ctx context.Context, base, head string) (string, error) {
	changes, err := r.compare(ctx, base, head)
	return changes.MergeBase, err
}

// Contains reports whether a commit is in the history of tip. With no history in common, it is ErrNotFound.
func (r Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	common, err := r.MergeBase(ctx, tip, commit)
	return common == commit, err
}

// BranchRef names a branch so that no tag can stand for it.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// Diff is the unified diff from the merge base to head: all of it, or ErrTooLarge.
func (r Repo) Diff(ctx context.Context, base, head string) ([]byte, error) {
	var diff []byte
	ask := request{method: http.MethodGet, path: r.comparison(base, head), accept: "application/vnd.github.diff"}
	_, err := r.client().do(ctx, ask, func(body []byte) error {
		diff = bytes.Clone(body)
		return nil
	})
	if says(err, "too_large") || says(err, "taking too long") {
		return nil, fmt.Errorf("the diff is %w: %w", ErrTooLarge, err)
	}
	return diff, err
}

// ChangedFiles lists the files changed from the merge base to head, a full commit id. GitHub lists 300 of a
// comparison but 3,000 of a pull request, so number, unless 0, is asked for the rest as long as its head is head.
func (r Repo) ChangedFiles(ctx context.Context, base, head string, number int) (Changes, error) {
	changes, err := r.compare(ctx, base, head)
	if err != nil || !changes.Cut || number == 0 {
		return changes, err
	}
	before, err := r.Pull(ctx, number)
	if err != nil || before.HeadSHA != head {
		return changes, err
	}
	files, err := list[ChangedFile](ctx, r.client(), r.path("/pulls/%d/files", number))
	if err != nil {
		return changes, err
	}
	after, err := r.Pull(ctx, number)
	if err != nil || after.HeadSHA != head || after.BaseRef != before.BaseRef || len(files) < len(changes.Files) {
		return changes, err
	}
	const maxPullFiles = 3000
	changes.Files, changes.Cut = files, len(files) < after.ChangedFiles || len(files) >= maxPullFiles
	return changes, nil
}

func (r Repo) compare(ctx context.Context, base, head string) (Changes, error) {
	// Paging shortens the list of commits, not that of files.
	compared, err := get[struct {
		MergeBase commitJSON    `json:"merge_base_commit"`
		Files     []ChangedFile `json:"files"`
	}](ctx, r.client(), r.comparison(base, head)+"?per_page=1")
	if err != nil {
		return Changes{}, err
	}
	return Changes{MergeBase: compared.MergeBase.SHA, Files: compared.Files, Cut: len(compared.Files) >= maxComparedFiles}, nil
}

func (r Repo) comparison(base, head string) string {
	return r.path("/compare/%s...%s", escapePath(base), escapePath(head))
}
