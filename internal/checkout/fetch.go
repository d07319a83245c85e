package checkout

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	maxKept  = 512 // commits whose objects are safe from repacking
	maxHaves = 64  // of those, the newest, which the server is told of

	// longestSilence is far more than the seconds between the empty packets of a server that is still packing.
	longestSilence = 5 * time.Minute
)

var errSilent = fmt.Errorf("the server sent nothing for %s", longestSilence)

var fullSHA = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Fetch gets the commits, named in full, and their history. It makes one request, or none for commits that it kept.
func (m *Mirror) Fetch(ctx context.Context, remote Remote, commits ...string) error {
	for _, sha := range commits {
		if !fullSHA.MatchString(sha) {
			return fmt.Errorf("fetch %q: that is not a commit's full SHA", sha)
		}
	}
	if err := m.markUsed(ctx); err != nil {
		return fmt.Errorf("open the mirror: %w", err)
	}
	// A commit in the older half is moved up, so that it is not dropped during its turn.
	if kept := m.kept(); len(without(commits, kept[:min(len(kept), maxKept/2)])) == 0 {
		return nil
	}
	lock, err := await(ctx, m.writeLock())
	if err != nil {
		return fmt.Errorf("wait for the mirror: %w", err)
	}
	defer lock.Close()
	if _, err := os.Stat(attributesFile(m.gitDir())); err != nil {
		if err := create(ctx, m.gitDir(), commits[0]); err != nil {
			return err
		}
	}
	if err := m.add(ctx, remote, commits); err != nil {
		return fmt.Errorf("fetch %s: %w", commits[0], err)
	}
	return nil
}

// add puts the commits first among those that are kept. The new refs count only once every step has succeeded.
func (m *Mirror) add(ctx context.Context, remote Remote, commits []string) error {
	kept, next := m.kept(), m.refsFile()+".new"
	if wants := without(commits, kept); len(wants) > 0 {
		// The base is the best thing to have, however long ago it came.
		haves := without(slices.Concat(without(commits, wants), kept[:min(len(kept), maxHaves)]), nil)
		if err := m.receive(ctx, remote, wants, haves); err != nil {
			m.removePartialPacks()
			return err
		}
	}
	if err := writeRefs(next, without(slices.Concat(commits, kept), nil)); err != nil {
		return err
	}
	return os.Rename(next, m.refsFile())
}

// receive stores the server's pack, and then has git walk the wanted commits to see that nothing is missing. Both
// processes start as the answer does, and so while the server is still packing.
func (m *Mirror) receive(ctx context.Context, remote Remote, wants, haves []string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(longestSilence, func() { cancel(errSilent) })
	defer silence.Stop()
	answer, err := remote(ctx, fetchRequest(wants, haves))
	if err != nil {
		return err
	}
	defer answer.Close()
	download := func(pack io.Writer) error {
		defer silence.Stop()
		return copyPack(pack, answer, func() { silence.Reset(longestSilence) })
	}
	g := m.git()
	g.config = append([]string{"core.fsync=none"}, g.config...) // it is a cache, and Mend is there for a power cut
	return g.pipe(ctx, func(walk io.Writer) error {
		if err := g.pipe(ctx, download, "index-pack", "--stdin", "--fix-thin"); err != nil {
			return err
		}
		// Git takes a commit after ^ to be whole already.
		return writing(strings.Join(slices.Concat([]string{strings.Join(wants, "\n")}, haves), "\n^") + "\n")(walk)
	}, "rev-list", "--objects", "--quiet", "--stdin")
}

// refsFile has all of the mirror's refs, so one read tells what is whole and one rename adds to it.
func (m *Mirror) refsFile() string { return filepath.Join(m.gitDir(), "packed-refs") }

// kept lists the commits that are known to be whole, the latest to be asked for first.
func (m *Mirror) kept() (commits []string) {
	refs, _ := os.ReadFile(m.refsFile()) // what cannot be read is fetched again
	for line := range strings.Lines(string(refs)) {
		if sha, _, found := strings.Cut(line, " refs/kept/"); found {
			commits = append(commits, sha)
		}
	}
	return commits
}

func writeRefs(name string, commits []string) error {
	var refs []byte
	for i, sha := range commits[:min(len(commits), maxKept)] {
		refs = fmt.Appendf(refs, "%s refs/kept/%03d\n", sha, i)
	}
	return os.WriteFile(name, refs, 0o600)
}

// without is the commits that are not among the others, each once.
func without(commits, others []string) []string {
	seen := map[string]bool{}
	for _, sha := range others {
		seen[sha] = true
	}
	return slices.DeleteFunc(slices.Clone(commits), func(sha string) bool {
		known := seen[sha]
		seen[sha] = true
		return known
	})
}
