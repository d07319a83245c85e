// Package gittest makes real git repositories for tests. Any failure fails the test.
package gittest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Repo is a repository with a working tree, on the branch main.
type Repo struct {
	Dir string
	tb  testing.TB
}

// New makes an empty repository, which is removed with the test.
func New(tb testing.TB, initFlags ...string) *Repo {
	r := At(tb, tb.TempDir())
	r.Git(append([]string{"init", "--quiet", "--initial-branch=main"}, initFlags...)...)
	return r
}

// At is the repository in a folder.
func At(tb testing.TB, dir string) *Repo { return &Repo{Dir: dir, tb: tb} }

// Git runs git without the machine's settings, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.tb.Helper()
	settings := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}
	cmd := exec.CommandContext(r.tb.Context(), "git", append(settings, args...)...)
	cmd.Dir, cmd.Env = r.Dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.tb.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write writes files by path. Content that starts with "#!" is executable, and "-> TARGET" makes a symbolic link.
func (r *Repo) Write(files map[string]string) {
	r.tb.Helper()
	for name, content := range files {
		name = filepath.Join(r.Dir, name)
		mode := os.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if target, link := strings.CutPrefix(content, "-> "); err == nil && link {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(content), mode)
		}
		if err != nil {
			r.tb.Fatal(err)
		}
	}
}

// Commit writes the files, commits the whole working tree and returns the commit.
func (r *Repo) Commit(files map[string]string) string {
	r.tb.Helper()
	r.Write(files)
	r.Git("add", "--all", "--force")
	r.Git("commit", "--quiet", "--allow-empty", "--message=Change files")
	return r.Git("rev-parse", "HEAD")
}

// Read is all that a folder holds, as Write takes it, apart from the top-level entries named.
func Read(tb testing.TB, dir string, except ...string) map[string]string {
	tb.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		if err != nil || entry.IsDir() || slices.Contains(except, top) {
			return err
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := os.Readlink(filepath.Join(dir, name))
			files[name] = "-> " + target
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return files
}
