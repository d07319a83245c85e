// Package checkout gives a turn its files and its diff, from a local mirror that fetches only what is new.
//
// The commit is untrusted. Git runs without the user's configuration, hooks and filters, and ignores the commit's
// attributes. Agents' settings and symbolic links are left out of the files but stay in the diff. Nothing that one
// turn leaves in a checkout reaches the next. A commit counts as fetched only once git has found all that it needs.
// Any number of goroutines and processes may share a cache.
package checkout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	mirrorsName = "mirrors"
	lockPoll    = 20 * time.Millisecond
)

// Mirror is a bare copy of one repository, with the checkouts made from it.
type Mirror struct{ dir string }

// Open names the mirror of a server's repository in a cache folder, whose path is absolute. Fetch creates it.
func Open(cache, server, repo string) *Mirror {
	repo = strings.ToLower(repo)
	sum := sha256.Sum256([]byte(server + "\x00" + repo))
	return &Mirror{dir: filepath.Join(cache, mirrorsName, fmt.Sprintf("%.40s-%x", unsafeInName.ReplaceAllString(repo, "-"), sum[:8]))}
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

func (m *Mirror) gitDir() string { return filepath.Join(m.dir, "git") }

func (m *Mirror) git() git { return isolated(m.dir).with("GIT_DIR=" + m.gitDir()) }

// writeLock is held by whoever changes the mirror's objects or refs.
func (m *Mirror) writeLock() string { return filepath.Join(m.dir, "write.lock") }

// await takes a lock that goroutines and processes share. The caller closes it.
func await(ctx context.Context, name string) (*flock.Flock, error) {
	lock := flock.New(name)
	_, err := lock.TryLockContext(ctx, lockPoll)
	return lock, err
}

func objectFormat(sha string) string {
	if len(sha) == 2*sha256.Size {
		return "sha256"
	}
	return "sha1"
}

// These outrank every .gitattributes, so files are written byte for byte and no text can be declared binary.
const attributes = "* -text -filter -ident !eol !crlf !working-tree-encoding !diff\n"

func attributesFile(gitDir string) string { return filepath.Join(gitDir, "info", "attributes") }

// create makes a bare repository for commits like the sample. Its attributes come last, and mark it as whole.
func create(ctx context.Context, gitDir, sample string) error {
	if err := cmp.Or(os.RemoveAll(gitDir), os.MkdirAll(filepath.Join(gitDir, "info"), 0o700)); err != nil {
		return fmt.Errorf("make a repository: %w", err)
	}
	args := []string{"init", "--quiet", "--bare", "--template=", "--object-format=" + objectFormat(sample)}
	if err := isolated(filepath.Dir(gitDir)).with("GIT_DIR="+gitDir, "GIT_DEFAULT_REF_FORMAT=files").run(ctx, args...); err != nil {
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
