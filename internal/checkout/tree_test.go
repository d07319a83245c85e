package checkout_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/gittest"
	"github.com/conclave/conclave/thread"
)

type files = map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mirrorOf(tb testing.TB, origin *gittest.Repo, commits ...string) *checkout.Mirror {
	tb.Helper()
	m := checkout.Open(tb.TempDir(), "server", "acme/shop")
	fetch(tb, m, serve(origin), commits...)
	return m
}

func open(t *testing.T, m *checkout.Mirror, head string) *checkout.Tree {
	t.Helper()
	tree, err := m.Checkout(t.Context(), head)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tree.Close)
	return tree
}

func holds(t *testing.T, tree *checkout.Tree, want files) {
	t.Helper()
	if diff := cmp.Diff(want, gittest.Read(t, tree.Dir, ".git", ".conclave")); diff != "" {
		t.Errorf("the checkout (-want +got):\n%s", diff)
	}
}

func sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func TestSettingsAndLinksLeaveTheCheckoutButNotTheDiff(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	kept := files{"main.go": "package main\n", ".github/workflows/ci.yml": "on: push\n", "hooks/run": "x\n", ".env.example": "A=\n", ".claude-notes": "x\n"}
	base := origin.Commit(kept)
	hidden := files{"link": "-> main.go", "deep/up": "-> ../..", ".conclave/change.diff": "-> ../main.go"}
	for _, name := range []string{
		".claude/settings.json", "a/b/.CLAUDE/skills/x.md", ".codex/config.toml", ".gemini/settings.json", ".opencode/plugins/p.js",
		".agents/s", "sub/.mcp.json", ".mcp.jſon", "opencode.jsonc", "a/.Env", "AGENTS.override.md", "docs/claude.local.MD", "x/GEMINI.md",
		".GitHub/Hooks/pre.json", ".ignore",
	} {
		hidden[name] = "planted\n"
	}
	head := origin.Commit(hidden)
	tree := open(t, mirrorOf(t, origin, head, base), head)

	if status := gittest.At(t, tree.Dir).Git("status", "--short"); status != "" {
		t.Errorf("the agent's git status is not clean:\n%s", status)
	}
	changed := must(checkout.ChangedLines(must(tree.WriteDiff(t.Context(), base, "change.diff"))))
	holds(t, tree, kept)
	for name := range hidden {
		if len(changed[name]) == 0 {
			t.Errorf("%s is not in the diff", name)
		}
	}
	if got := gittest.At(t, tree.Dir).Git("log", "--format=%H"); got != head+"\n"+base {
		t.Errorf("the agent's git log is %q", got)
	}
}

func TestNeitherAttributesNorTheUsersSettingsAlterFilesOrDiff(t *testing.T) {
	origin, home := gittest.New(t), gittest.At(t, t.TempDir())
	base := origin.Commit(files{"a.go": "old\n"})
	want := files{"a.go": "$Id$ backdoor\n", ".gitattributes": "*.go -diff filter=mark ident eol=crlf\n"}
	head := origin.Commit(want)
	marker := filepath.Join(home.Dir, "ran")
	hook := "#!/bin/sh\ntouch " + marker + "\n"
	home.Write(files{
		".gitconfig":                  fmt.Sprintf("[core]\nhooksPath=%s/hooks\nautocrlf=true\n[filter \"mark\"]\nsmudge=touch %s\n[diff]\nnoprefix=true\n", home.Dir, marker),
		"hooks/post-index-change":     hook,
		"hooks/reference-transaction": hook,
	})
	t.Setenv("HOME", home.Dir)
	t.Setenv("GIT_INDEX_FILE", marker)

	tree := open(t, mirrorOf(t, origin, head, base), head)
	diff := string(must(os.ReadFile(must(tree.WriteDiff(t.Context(), base, "change.diff")))))
	holds(t, tree, want)
	if !strings.Contains(diff, "+++ b/a.go\n@@ -1 +1 @@\n-old\n+$Id$ backdoor\n") {
		t.Errorf("the diff hides the change:\n%s", diff)
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("a hook, filter or variable of the user's was used")
	}
}

func TestANULByteDoesNotHideSourceFromTheDiff(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	base := origin.Commit(files{"a*.js": "let a\nlet b\n"})
	head := origin.Commit(files{"a*.js": "let a\nbackdoor(1, 2, 3) // \x00\n", "ab.js": "\x89PNG\x00\x00\xff pixels\n"})
	name := must(open(t, mirrorOf(t, origin, head, base), head).WriteDiff(t.Context(), base, "change.diff"))
	if diff := string(must(os.ReadFile(name))); !strings.Contains(diff, "+backdoor(") || strings.Contains(diff, "pixels") || strings.Contains(diff, "\x00") {
		t.Errorf("want the source as text, and not the image:\n%q", diff)
	}
	if diff := cmp.Diff(map[string][]agent.LineRange{"a*.js": {{Start: 2, End: 2}}}, must(checkout.ChangedLines(name))); diff != "" {
		t.Error(diff)
	}
}

func TestSourceThatGitTakesForBinaryIsInTheDiff(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	base := origin.Commit(files{"a.js": "let a\n"})
	head := origin.Commit(files{
		"a.js":      "padded() /* " + strings.Repeat("\x00", 1<<20) + " */\n",
		"wide.ps1":  "\xff\xfe" + strings.Join(strings.Split("Remove-Item -Recurse C:\\Users\n", ""), "\x00") + "\x00",
		"CLAUDE.md": "left out of the checkout\x00\n",
		".claude/i": "\x89PNG\x00\x00\xff\xfe\xfd pixels" + strings.Repeat("\x81", 500),
	})
	diff := string(must(os.ReadFile(must(open(t, mirrorOf(t, origin, head, base), head).WriteDiff(t.Context(), base, "change.diff")))))
	for _, want := range []string{"+padded() /* ␀ */", "R␀e␀m␀o␀v␀e", "+left out of the checkout"} {
		if !strings.Contains(diff, want) || strings.Contains(diff, "pixels") {
			t.Errorf("want %q, and not the image:\n%.2000q", want, diff)
		}
	}
}

func TestChangedLinesOfALargeChangeWithOddNames(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	var numbered strings.Builder
	for i := range 30 {
		fmt.Fprintf(&numbered, "line %d\n", i+1)
	}
	base := origin.Commit(files{"edited": numbered.String(), "gone": "bye\n", "from": strings.Repeat("moved\n", 9)})
	sh(t, origin.Dir, "rm gone; mv from to")
	change := files{"edited": strings.NewReplacer("line 2\n", "++ b/forged\n", "line 9\n", "", "line 20\n", "x\ny\n").Replace(numbered.String())}
	want := map[string][]agent.LineRange{"edited": {{Start: 2, End: 2}, {Start: 19, End: 20}}}
	for _, name := range []string{`say "hi".go`, "tab\there", "café/é.go", "a space", `back\slash`, "new\nline", "'q'"} {
		change[name], want[name] = strings.Repeat("x", 100_000), []agent.LineRange{{Start: 1, End: 1}}
	}
	for i := range 310 {
		name := fmt.Sprintf("many/%d", i)
		change[name], want[name] = strings.Repeat(name+"\n", 70), []agent.LineRange{{Start: 1, End: 70}}
	}
	head := origin.Commit(change)
	tree := open(t, mirrorOf(t, origin, head, base), head)
	if diff := cmp.Diff(want, must(checkout.ChangedLines(must(tree.WriteDiff(t.Context(), base, "change.diff"))))); diff != "" {
		t.Error(diff)
	}
}

func TestNothingOfOneTurnReachesTheNext(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	want := files{"a": "one\n", "dir/b": "two\n", "dir/c": "#!/bin/sh\n", ".gitignore": "*.log\n"}
	head := origin.Commit(want)
	for name, mess := range map[string]string{
		"an edit that keeps size and time": "cp -p a ../t; echo owt > a; touch -r ../t a",
		"new and ignored files":            "echo x > new; echo x > dir/x.log; echo x > CLAUDE.md; echo x > ../CLAUDE.md; echo x > ../scratch/x",
		"a nested repository":              "mkdir dir/.git; echo x > dir/.git/config; git init -q inner",
		"a folder turned into a link":      "mv dir other; ln -s other dir",
		"a file turned into a pipe":        "rm a; mkfifo a dir/pipe",
		"read-only things":                 "mkdir -p ro/in; echo x > ro/in/f; chmod 400 a; chmod 500 ro/in ro dir",
		"git's settings":                   "git config core.fsmonitor 'touch ran'; git update-index --skip-worktree a; echo x > a",
		"a broken index":                   "echo x > ../index",
		"no checkout":                      "rm -rf ../tree",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := mirrorOf(t, origin, head)
			first := open(t, m, head)
			sh(t, first.Dir, mess)
			first.Close()
			second := open(t, m, head)
			if second.Dir != first.Dir {
				t.Fatal("the slot was not reused")
			}
			gittest.At(t, second.Dir).Git("status")
			holds(t, second, want)
			if beside := gittest.Read(t, filepath.Dir(second.Dir), "tree", "index"); len(beside) > 0 {
				t.Errorf("left beside the checkout: %v", beside)
			}
			if mode := must(os.Stat(filepath.Join(second.Dir, "a"))).Mode(); mode&0o700 != 0o600 {
				t.Errorf("a has the mode %s", mode)
			}
		})
	}
}

func TestASlotMovesBetweenCommits(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	states := []files{{"x": "file\n", "y/z": "1\n"}, {"x/in": "2\n", "y": "-> x"}, {"x": "file\n", "y": "x"}}
	var heads []string
	for _, state := range states {
		sh(t, origin.Dir, "rm -rf x y")
		heads = append(heads, origin.Commit(state))
	}
	delete(states[1], "y")
	m := mirrorOf(t, origin, heads...)
	for _, i := range []int{0, 1, 2, 1, 0, 2} {
		tree := open(t, m, heads[i])
		holds(t, tree, states[i])
		tree.Close()
	}
}

func TestChangesOfAFix(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	head := origin.Commit(files{
		"edit": "old\n", "gone": "x\n", "same": "x\n", "run": "x\n", "was-dir/f": "x\n", ".gitignore": "*.log\n",
		"CLAUDE.md": "rules\n", ".claude/settings.json": "{}", "link": "-> edit", "link2": "-> edit",
	})
	tree := open(t, mirrorOf(t, origin, head), head)
	if changes := must(tree.Changes(t.Context())); len(changes) > 0 {
		t.Fatalf("an untouched checkout has changes: %v", changes)
	}
	sh(t, tree.Dir, `echo new > edit; rm gone; touch same; chmod +x run; rm -r was-dir; echo f > was-dir; printf '\0\377' > 'bïn "1"'
		ln -s edit made; echo x > out.log; echo x > CLAUDE.md; mkdir .codex; echo x > .codex/c; echo x > link2
		git add -A; git -c user.name=a -c user.email=a@example.com commit -qm 'A commit changes nothing'`)
	file := func(path, content, mode string) thread.FileChange {
		return thread.FileChange{Path: path, Content: new(base64.StdEncoding.EncodeToString([]byte(content))), Mode: mode}
	}
	want := []thread.FileChange{
		file(`bïn "1"`, "\x00\xff", "100644"), file("edit", "new\n", "100644"), {Path: "gone", Delete: true}, file("made", "edit", "120000"),
		file("run", "x\n", "100755"), file("was-dir", "f\n", "100644"), {Path: "was-dir/f", Delete: true},
	}
	if diff := cmp.Diff(want, must(tree.Changes(t.Context()))); diff != "" {
		t.Error(diff)
	}
	tree.Close()
	tree = open(t, mirrorOf(t, origin, head), head)
	sh(t, tree.Dir, "head -c 7000000 /dev/zero > big")
	if _, err := tree.Changes(t.Context()); thread.CodeOf(err) != thread.TooLarge {
		t.Errorf("a huge file gave %v", err)
	}
}
