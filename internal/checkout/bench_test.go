package checkout_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/gittest"
)

// BenchmarkTurn is the runner's own work on a review: fetch, check out, write and read the diff. A warm turn is on a
// commit that the mirror has not seen, and a fetched one on a commit that it has, as for a second reviewer. worktree-add
// is the yardstick, and fetches nothing.
func BenchmarkTurn(b *testing.B) {
	for _, size := range []int{100, 50_000} {
		b.Run(fmt.Sprintf("files=%d", size), func(b *testing.B) {
			origin := gittest.New(b, "--bare")
			base := importCommit(b, origin, size, 1, "")
			turn := func(b *testing.B, m *checkout.Mirror, head string) {
				fetch(b, m, serve(origin), head, base)
				tree := must(m.Checkout(b.Context(), head))
				defer tree.Close()
				must(checkout.ChangedLines(must(tree.WriteDiff(b.Context(), base, "change.diff"))))
			}
			head := importCommit(b, origin, size, size/10, base)
			b.Run("worktree-add", func(b *testing.B) {
				for b.Loop() {
					origin.Git("worktree", "add", "--quiet", "--detach", filepath.Join(b.TempDir(), "tree"), head)
				}
			})
			b.Run("cold", func(b *testing.B) {
				for b.Loop() {
					turn(b, checkout.Open(b.TempDir(), "server", "acme/shop"), head)
				}
			})
			b.Run("warm", func(b *testing.B) {
				m := checkout.Open(b.TempDir(), "server", "acme/shop")
				turn(b, m, head)
				for b.Loop() {
					b.StopTimer()
					head = importCommit(b, origin, size, size/10, head)
					if err := m.Repack(b.Context()); err != nil { // as the runner does between turns
						b.Fatal(err)
					}
					b.StartTimer()
					turn(b, m, head)
				}
			})
			b.Run("fetched", func(b *testing.B) {
				m, heads := checkout.Open(b.TempDir(), "server", "acme/shop"), [2]string{head, importCommit(b, origin, size, size/10, head)}
				turn(b, m, heads[0])
				turn(b, m, heads[1])
				for i := 0; b.Loop(); i++ {
					turn(b, m, heads[i%2])
				}
			})
		})
	}
}

// importCommit rewrites one in every step of size files, on top of the parent if there is one.
func importCommit(tb testing.TB, repo *gittest.Repo, size, step int, parent string) string {
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\ndata 0\n")
	if parent != "" {
		stream.WriteString("from " + parent + "\n")
	}
	for i := 0; i < size; i += step {
		content := strings.Repeat(fmt.Sprintf("// file %d after %s\n", i, parent), 20)
		fmt.Fprintf(&stream, "M 100644 inline pkg%d/file%d.go\ndata %d\n%s\n", i/50, i, len(content), content)
	}
	cmd := exec.Command("git", "fast-import", "--quiet", "--force")
	cmd.Dir, cmd.Stdin, cmd.Stderr = repo.Dir, strings.NewReader(stream.String()), os.Stderr
	if err := cmd.Run(); err != nil {
		tb.Fatal(err)
	}
	return repo.Git("rev-parse", "main")
}
