// Package checkout gives a turn its files and its diff, from a local mirror that fetches only what is new.
//
// The commit is untrusted. Git runs without the user's configuration, hooks and filters, and ignores the commit's
// attributes. Agents' settings and symbolic links are left out of the files but stay in the diff. Nothing that one
// turn leaves in a checkout reaches the next. Any number of goroutines and processes may share a cache.
package checkout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockPoll = 20 * time.Millisecond

// Mirror is a bare copy of one repository, with the checkouts made from it.
type Mirror struct{ dir string }

// Open names the mirror of a server's repository in a cache folder, whose path is absolute. Fetch creates it.
func Open(cache, server, repo string) *Mirror {
	repo = strings.ToLower(repo)
	sum := sha256.Sum256([]byte(server + "\x00" + repo))
	return &Mirror{dir: filepath.Join(cache, "mirrors", fmt.Sprintf("%.40s-%x", unsafeInName.ReplaceAllString(repo, "-"), sum[:8]))}
}

var (
	unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)
	fullSHA      = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

func (m *Mirror) gitDir() string { return filepath.Join(m.dir, "git") }

func (m *Mirror) git() git { return isolated(m.dir).with("GIT_DIR=" + m.gitDir()) }

// Fetch gets the commits, named in full, and their history. It does not call a server for what it already has.
func (m *Mirror) Fetch(ctx context.Context, url, token string, commits ...string) error {
	var refspecs []string
	kept := true
	for i, sha := range commits {
		if !fullSHA.MatchString(sha) {
			return fmt.Errorf("fetch %q: that is not a commit's full SHA", sha)
		}
		// Refs tell the server what we have. Sharing them by prefix bounds their number, and lets git drop old heads.
		ref := fmt.Sprintf("refs/kept/%d-%s", i, sha[:2])
		refspecs = append(refspecs, "+"+sha+":"+ref)
		target, _ := os.ReadFile(filepath.Join(m.gitDir(), ref)) // git writes it only once it has all that the commit needs
		kept = kept && string(target) == sha+"\n"
	}
	if kept {
		return nil
	}
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return fmt.Errorf("make the mirror's folder: %w", err)
	}
	lock := flock.New(filepath.Join(m.dir, "fetch.lock"))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("wait for the mirror: %w", err)
	}
	defer lock.Close()
	if _, err := os.Stat(attributesFile(m.gitDir())); err != nil {
		if err := create(ctx, m.gitDir(), commits[0]); err != nil {
			return err
		}
	}
	stale, _ := filepath.Glob(filepath.Join(m.gitDir(), "refs", "kept", "*.lock")) // of a git that was killed
	for _, file := range stale {
		_ = os.Remove(file) // git will say so if it matters
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-show-forced-updates", "--recurse-submodules=no"}
	if commits[0][0] != '0' { // asking git whether to repack costs a process, so one head in sixteen does
		args = append(args, "--no-auto-maintenance")
	}
	return m.git().with(
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Bearer "+token,
		// Go's client never takes a proxy to this machine, and git must be told.
		"no_proxy=localhost,127.0.0.1,::1,"+cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy")),
	).run(ctx, slices.Concat(args, []string{"--", url}, refspecs)...)
}

// These outrank every .gitattributes, so files are written byte for byte and no text can be declared binary.
const attributes = "* -text -filter -ident !eol !crlf !working-tree-encoding !diff\n"

func attributesFile(gitDir string) string { return filepath.Join(gitDir, "info", "attributes") }

// create makes a bare repository for commits like the sample. Its attributes come last, and mark it as whole.
func create(ctx context.Context, gitDir, sample string) error {
	format := "sha1"
	if len(sample) == 2*sha256.Size {
		format = "sha256"
	}
	if err := cmp.Or(os.RemoveAll(gitDir), os.MkdirAll(filepath.Join(gitDir, "info"), 0o700)); err != nil {
		return fmt.Errorf("make a repository: %w", err)
	}
	args := []string{"init", "--quiet", "--bare", "--template=", "--object-format=" + format}
	if err := isolated(filepath.Dir(gitDir)).with("GIT_DIR="+gitDir).run(ctx, args...); err != nil {
		return err
	}
	return os.WriteFile(attributesFile(gitDir), []byte(attributes), 0o600)
}

// borrow lets a repository read another's objects, and tells it where that one's history is cut off.
func borrow(gitDir, lender string) error {
	alternates := filepath.Join(gitDir, "objects", "info", "alternates")
	if err := os.WriteFile(alternates, []byte(filepath.ToSlash(filepath.Join(lender, "objects"))+"\n"), 0o600); err != nil {
		return err
	}
	return copyIfThere(filepath.Join(lender, "shallow"), filepath.Join(gitDir, "shallow"))
}

// copyIfThere keeps the file's time, by which git knows which entries of an index it must not trust.
func copyIfThere(from, to string) error {
	info, err := os.Stat(from)
	if os.IsNotExist(err) {
		return nil
	}
	content, readErr := os.ReadFile(from)
	if err := cmp.Or(err, readErr); err != nil {
		return err
	}
	return cmp.Or(os.WriteFile(to, content, 0o600), os.Chtimes(to, time.Time{}, info.ModTime())) //nolint:gosec // both paths are ours
}
