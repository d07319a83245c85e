package github

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func lines(prefix string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%s %d\n", prefix, i)
	}
	return text.String()
}

func TestADiffIsPinnedToItsCommits(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, githubsim.Files{"auth/a.go": lines("a", 20)}), t.Context()
	fork := w.people.Branches()["main"]
	pull := simtest.Open(t, w.people, githubsim.PullOptions{Change: githubsim.Change{
		Files: githubsim.Files{"b.go": lines("a", 20), "c.go": "new\n"}, Delete: []string{"auth/a.go"},
	}})
	head := pull.Head()
	simtest.Push(t, pull, "later.go", "later\n")
	must(w.people.Push("", githubsim.Write("elsewhere.go", "later\n")))

	same(t, must(w.repo.MergeBase(ctx, "main", head)), fork)
	if diff := string(must(w.repo.Diff(ctx, "main", head))); !strings.Contains(diff, "\n+new\n") || strings.Contains(diff, "later") {
		t.Error(diff)
	}
	changes := must(w.repo.ChangedFiles(ctx, "main", head, pull.Number()))
	same(t, changes.Paths(), []string{"b.go", "auth/a.go", "c.go"})
	same(t, []any{changes.Cut, changes.Files[1].Patch}, []any{false, "@@ -0,0 +1 @@\n+new"})
}

func TestMoreFilesThanAComparisonHolds(t *testing.T) {
	t.Parallel()
	w, ctx, files := newWorld(t, nil), t.Context(), githubsim.Files{}
	for i := range maxComparedFiles + 5 {
		files[fmt.Sprint("f", i)] = fmt.Sprintln(i)
	}
	pull := w.open(t, files)
	head := pull.Head()
	listed := func(number int) []any {
		changes := must(w.repo.ChangedFiles(ctx, "main", head, number))
		return []any{len(changes.Files), changes.Cut}
	}
	wantErr(t, errOf(w.repo.Diff(ctx, "main", head)), ErrTooLarge)
	same(t, must(w.repo.DiffFingerprint(ctx, "main", head)), "")
	same(t, listed(0), []any{maxComparedFiles, true})
	same(t, listed(pull.Number()), []any{len(files), false})

	w.sim.Fail(githubsim.Fault{Path: "**/files", Do: func() { must(pull.Push(githubsim.Change{Delete: []string{"f99"}})) }})
	same(t, listed(pull.Number()), []any{maxComparedFiles, true})
}

func TestEveryDifferentChangeHasItsOwnFingerprint(t *testing.T) {
	t.Parallel()
	block := lines("same", 8)
	guarded := strings.Replace(block, "same 4\n", "same 4\ncheck\n", 1)
	w := newWorld(t, githubsim.Files{"twice": block + block, "logo": "\x00old"})
	seen := map[string]string{"": "no fingerprint"}
	for name, change := range map[string]githubsim.Change{
		"in the first block":  githubsim.Write("twice", guarded+block),
		"in the second block": githubsim.Write("twice", block+guarded),
		"other white space":   githubsim.Write("twice", strings.Replace(guarded, "check", "check ", 1)+block),
		"and executable":      {Files: githubsim.Files{"twice": guarded + block}, Modes: map[string]string{"twice": githubsim.Executable}},
		"a binary":            githubsim.Write("logo", "\x00one"),
		"another binary":      githubsim.Write("logo", "\x00two"),
		"a deletion":          {Delete: []string{"logo"}},
		"a new file":          githubsim.Write("new", "x\n"),
		"without a newline":   githubsim.Write("new", "x"),
		"as a link":           {Files: githubsim.Files{"new": "x"}, Modes: map[string]string{"new": githubsim.Symlink}},
		"one Latin-1 byte":    githubsim.Write("new", "\xe8\n"),
		"another":             githubsim.Write("new", "\xe9\n"),
	} {
		head := simtest.Open(t, w.people, githubsim.PullOptions{Change: change}).Head()
		fingerprint := must(w.repo.DiffFingerprint(t.Context(), "main", head))
		if other, taken := seen[fingerprint]; taken {
			t.Errorf("%s: the same as %s", name, other)
		}
		seen[fingerprint] = name
	}
}

func TestARebaseKeepsTheFingerprint(t *testing.T) {
	t.Parallel()
	text := lines("line", 30)
	w := newWorld(t, githubsim.Files{"a": text, "logo": "\x00old"})
	pull := w.open(t, githubsim.Files{"a": strings.Replace(text, "line 20", "edited", 1), "logo": "\x00new", "b": "b\n"})
	before := must(w.repo.DiffFingerprint(t.Context(), "main", pull.Head()))
	must(w.people.Push("", githubsim.Write("a", lines("header", 5)+text)))
	same(t, must(w.repo.DiffFingerprint(t.Context(), "main", must(pull.Rebase()))), before)
	same(t, len(before), 64)
}

func TestFiles(t *testing.T) {
	t.Parallel()
	odd := []string{"app/[...slug].ts", "a b#?%.txt", "café"}
	files := githubsim.Files{"empty": "", "large": strings.Repeat("x", maxFile+1)}
	for _, name := range odd {
		files[name] = lines(name, 9)
	}
	w, ctx := newWorld(t, files), t.Context()
	for _, name := range slices.Concat(odd, odd, []string{"empty"}) {
		same(t, string(must(w.repo.File(ctx, name, "", 1000))), files[name])
	}
	same(t, w.sim.Counts().Billed, len(odd)+1)
	must(w.people.Push("a/b+c", githubsim.Write("café", "changed")))
	same(t, string(must(w.repo.File(ctx, "café", "a/b+c", 7))), "changed")

	wantErr(t, errOf(w.repo.File(ctx, "café", "", 6)), ErrTooLarge)
	wantErr(t, errOf(w.repo.File(ctx, "large", "", 2*maxFile)), ErrTooLarge)
	wantErr(t, errOf(w.repo.File(ctx, "app", "", 9)), ErrNotFile)
	wantErr(t, errOf(w.repo.File(ctx, "absent", "", 9)), ErrNotFound)
	wantErr(t, errOf(w.repo.File(ctx, "../pulls", "", 9)), ErrNotFound)

	noAbsence := func(ref string) {
		t.Helper()
		if _, err := w.repo.File(ctx, "empty", ref, 9); err == nil || errors.Is(err, ErrNotFound) {
			t.Errorf("got %v", err)
		}
	}
	noAbsence("no-such-branch")
	w.sim.Fail(githubsim.Fault{})
	noAbsence("")
	simtest.OK(t, w.people.RemoveFromInstallation())
	noAbsence("")
}
