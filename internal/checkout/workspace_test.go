package checkout_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/gittest"
)

func TestSnapshotHasEverythingAndTouchesNothing(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		repo := gittest.New(t, "--object-format="+format)
		base := repo.Commit(files{"sub/kept": "k", "edited": "old", "gone": "g", ".gitignore": "*.log"})
		repo.Git("switch", "-qc", "feature")
		repo.Commit(files{"committed": "c"})
		repo.Write(files{"staged": "s"})
		repo.Git("add", "staged")
		repo.Write(files{"edited": "new", "untracked": "u", "x.log": "ignored", ".git/hooks/post-index-change": "#!/bin/sh\ntouch ran"})
		sh(t, repo.Dir, "rm gone")
		before := gittest.Read(t, repo.Dir)

		w := must(checkout.OpenWorkspace(t.Context(), filepath.Join(repo.Dir, "sub")))
		s := must(w.Snapshot(t.Context(), filepath.Join(w.Root, "cache"), ""))
		if s.Base != "main" || s.MergeBase != base {
			t.Errorf("the base is %s at %s", s.Base, s.MergeBase)
		}
		if diff := cmp.Diff([]string{"committed", "edited", "gone", "staged", "untracked"}, s.Files); diff != "" {
			t.Error(diff)
		}
		holds(t, open(t, s.Mirror, s.Head), files{"sub/kept": "k", "edited": "new", ".gitignore": "*.log", "committed": "c", "staged": "s", "untracked": "u"})
		s.Remove()
		if diff := cmp.Diff(before, gittest.Read(t, repo.Dir)); diff != "" {
			t.Errorf("the repository changed:\n%s", diff)
		}
	}
}

func TestSnapshotRefusesAnUntrackedSecretUntilItIsAdded(t *testing.T) {
	t.Parallel()
	for name, content := range (files{".env": "PASSWORD=1", "api/.ENV.local": "A=1", "notes.txt": "ghp_" + strings.Repeat("a", 36)}) {
		repo := gittest.New(t)
		repo.Commit(files{".gitignore": ".env.ignored"})
		repo.Write(files{name: content, ".env.ignored": "A=1", ".env.example": "A="})
		w := must(checkout.OpenWorkspace(t.Context(), repo.Dir))
		if _, err := w.Snapshot(t.Context(), t.TempDir(), ""); err == nil || !strings.Contains(err.Error(), `"`+name+`"`) {
			t.Errorf("with %s untracked, got %v", name, err)
		}
		repo.Git("add", name)
		if s := must(w.Snapshot(t.Context(), t.TempDir(), "")); len(s.Files) != 2 {
			t.Errorf("with %s added, the files are %v", name, s.Files)
		}
	}
}

func TestSnapshotLeavesASubmodulesIndexAlone(t *testing.T) {
	t.Parallel()
	repo, library := gittest.New(t), gittest.New(t)
	library.Commit(files{"lib": "1"})
	repo.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Dir, "library")
	repo.Commit(nil)
	sh(t, repo.Dir, "echo new > new; touch -t 200101010000 library/lib")
	before := gittest.Read(t, repo.Dir)
	must(must(checkout.OpenWorkspace(t.Context(), repo.Dir)).Snapshot(t.Context(), t.TempDir(), "")).Remove()
	if !cmp.Equal(before, gittest.Read(t, repo.Dir)) {
		t.Error("the repository changed")
	}
}

func TestSnapshotOfAShallowClonesLinkedWorkTree(t *testing.T) {
	t.Parallel()
	origin, clone := gittest.New(t), gittest.At(t, t.TempDir())
	origin.Commit(files{"a": "1"})
	origin.Commit(files{"a": "2"})
	clone.Git("clone", "-q", "--depth=1", "file://"+origin.Dir, ".")
	linked := gittest.At(t, t.TempDir())
	clone.Git("worktree", "add", "-qb", "feature", linked.Dir)
	head := linked.Commit(files{"a": "3"})
	s := must(must(checkout.OpenWorkspace(t.Context(), linked.Dir)).Snapshot(t.Context(), t.TempDir(), ""))
	if s.Head != head || s.Base != "origin/HEAD" {
		t.Errorf("the snapshot is %s on %s", s.Head, s.Base)
	}
	holds(t, open(t, s.Mirror, s.Head), files{"a": "3"})
}

func TestFollowsOnlyOnThePullRequestsOwnBranch(t *testing.T) {
	t.Parallel()
	origin, clone := gittest.New(t), gittest.At(t, t.TempDir())
	origin.Commit(files{"a": "1"})
	origin.Git("switch", "-qc", "feature")
	head := origin.Commit(files{"a": "2"})
	origin.Git("switch", "-q", "main")
	clone.Git("clone", "-q", origin.Dir, ".")
	for _, step := range []struct {
		name, git string
		want      bool
	}{
		{"the default branch", "git commit -qm other --allow-empty", false},
		{"a branch stacked on it", "git switch -qc stacked origin/feature; git commit -qm more --allow-empty; git push -q origin stacked", false},
		{"behind it", "git switch -q feature; git reset -q --hard HEAD~", false},
		{"rewritten", "git commit -qm rewritten --allow-empty", true},
		{"pushed by force", "git push -qf origin feature", true},
		{"pushed again", "git commit -qm again --allow-empty; git push -q origin feature", true},
		{"pushed from a branch of another name", "git switch -qc work; git commit -qm work --allow-empty; git push -q origin HEAD:feature", true},
		{"pushed from no branch", "git switch -q --detach; git commit -qm loose --allow-empty; git push -q origin HEAD:feature", true},
		{"detached and not pushed", "git commit -qm astray --allow-empty", false},
	} {
		sh(t, clone.Dir, "git config user.name a; git config user.email a@example.com; "+step.git)
		if got := must(checkout.OpenWorkspace(t.Context(), clone.Dir)).Follows(t.Context(), head); got != step.want {
			t.Errorf("%s: got %t", step.name, got)
		}
	}
}
