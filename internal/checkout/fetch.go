package checkout

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	maxKept  = 512 // commits whose objects are safe from repacking
	maxHaves = 64  // of those, the newest, which the server is told of
)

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
	kept := m.kept()
	if wants := without(commits, kept); len(wants) > 0 {
		// The base is the best thing to have, however long ago it came.
		haves := without(slices.Concat(without(commits, wants), kept[:min(len(kept), maxHaves)]), nil)
		if err := m.receive(ctx, remote, wants, haves); err != nil {
			m.removePartialPacks()
			return fmt.Errorf("fetch %s: %w", strings.Join(wants, " and "), err)
		}
	}
	return m.keep(without(slices.Concat(commits, kept), nil))
}

// receive stores the server's pack, and then has git walk the wanted commits to see that nothing is missing. Both
// processes start before the request, and so while the server packs.
func (m *Mirror) receive(ctx context.Context, remote Remote, wants, haves []string) error {
	g := m.git()
	return g.pipe(ctx, func(walk io.Writer) error {
		err := g.pipe(ctx, func(pack io.Writer) error { return remote.download(ctx, pack, wants, haves) }, "index-pack", "--stdin", "--fix-thin")
		if err == nil {
			_, err = io.WriteString(walk, strings.Join(slices.Concat([]string{strings.Join(wants, "\n")}, haves), "\n^")+"\n")
		}
		return err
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

func (m *Mirror) keep(commits []string) error {
	var refs []byte
	for i, sha := range commits[:min(len(commits), maxKept)] {
		refs = fmt.Appendf(refs, "%s refs/kept/%03d\n", sha, i)
	}
	next := m.refsFile() + ".new"
	file, err := os.Create(next)
	if err == nil {
		_, err = file.Write(refs)
		err = cmp.Or(err, file.Sync(), file.Close()) // git would refuse to work beside a file that a power cut tore
	}
	if err == nil {
		err = os.Rename(next, m.refsFile())
	}
	if err != nil {
		return fmt.Errorf("record what the mirror has: %w", err)
	}
	return nil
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
