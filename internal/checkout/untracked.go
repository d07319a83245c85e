package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/conclave/conclave/thread"
)

var (
	envFile    = regexp.MustCompile(`(?i)(^|/)\.env(rc|\.[^/]*)?$`)
	envExample = regexp.MustCompile(`(?i)\.(example|sample|template|dist)$`)
)

// checkUntracked refuses to take a secret to the reviewers' models in a file that was never meant for the repository.
func (w *Workspace) checkUntracked(ctx context.Context, pathspecs []string) error {
	names, err := w.git.records(ctx, append([]string{"ls-files", "--others", "--exclude-standard", "-z"}, pathspecs...)...)
	if err != nil {
		return err
	}
	for _, name := range names {
		if envFile.MatchString(name) && !envExample.MatchString(name) || holdsSecret(filepath.Join(w.Root, name)) {
			return fmt.Errorf("the untracked file %q looks as if it holds a secret, and the reviewers would get it; "+
				"put it in .gitignore, or `git add` it to have it reviewed", name)
		}
	}
	return nil
}

// holdsSecret leaves a file that cannot be read for git to complain of.
func holdsSecret(name string) bool {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	start, _ := readStart(name)
	return thread.CheckNoSecret(name, start) != nil
}
