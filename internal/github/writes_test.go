package github

import (
	"fmt"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func bodies(comments []Comment, err error) []string {
	return each(must(comments, err), func(c Comment) string { return c.Body })
}

func TestComments(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, nil), t.Context()
	number, start := w.open(t, nil).Number(), time.Now().Add(-time.Hour)
	w.sim.Freeze(start)
	first := must(w.repo.CreateComment(ctx, number, "first"))
	for i := range pageSize {
		must(w.repo.CreateComment(ctx, number, fmt.Sprint(i)))
	}
	w.sim.Freeze(time.Time{})
	w.sim.Fail(githubsim.Fault{Method: "POST", Path: "**/comments", After: true})
	_, err := w.repo.CreateComment(ctx, number, "unclear")
	same(t, []bool{err != nil, Refused(err)}, []bool{true, false})
	simtest.OK(t, w.repo.EditComment(ctx, first, "edited"))
	simtest.OK(t, w.repo.React(ctx, first, false, "+1"))
	must(w.repo.CreateComment(ctx, must(w.repo.CreateIssue(ctx, "A bug", "")).Number, "on an issue"))

	all := must(w.repo.Comments(ctx, number))
	last := all[len(all)-1]
	same(t, []any{len(all), last.Body, last.Pull, last.Author}, []any{pageSize + 2, "unclear", number, User{w.sim.App().Login(), true}})
	same(t, bodies(w.repo.CommentsSince(ctx, start.Add(time.Minute))), []string{"edited", "unclear"})
	w.sim.ResetCalls()
	same(t, bodies(w.repo.CommentsSince(ctx, time.Now().Add(time.Minute))), nil)
	same(t, w.sim.Counts(), githubsim.Counts{Reads: 1})
}

func TestReviews(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, nil), t.Context()
	pull := w.open(t, githubsim.Files{"a.go": lines("a", 5)})
	number := pull.Number()
	review := NewReview{CommitID: pull.Head(), Body: "two findings", Comments: []InlineComment{
		{Path: "a.go", StartLine: 2, Line: 3, Body: "range"}, {Path: "a.go", StartLine: 5, Line: 50, Body: "line"},
	}}
	wantErr(t, errOf(w.repo.CreateReview(ctx, number, review)), ErrInvalid)
	review.Comments[1].Line = 5
	id := must(w.repo.CreateReview(ctx, number, review))
	got := must(w.repo.Reviews(ctx, number))[0]
	same(t, []any{got.ID, got.State, got.CommitID, got.Body}, []any{id, "COMMENTED", pull.Head(), "two findings"})

	first := must(w.repo.ReviewComments(ctx, number))[0]
	same(t, []any{first.Inline, first.Pull, first.ReviewID, first.Path, first.Line}, []any{true, number, id, "a.go", 3})
	simtest.OK(t, w.repo.EditReviewComment(ctx, first.ID, "fixed"))
	simtest.OK(t, w.repo.React(ctx, must(w.repo.Reply(ctx, number, first.ID, "thanks")), true, "eyes"))
	same(t, bodies(w.repo.ReviewCommentsSince(ctx, time.Time{})), []string{"fixed", "line", "thanks"})
	same(t, must(w.repo.ReviewComments(ctx, number))[2].InReplyTo, first.ID)

	w.sim.ResetCalls()
	for range 2 {
		simtest.OK(t, w.repo.ResolveConversation(ctx, number, first.ID))
	}
	same(t, len(w.sim.Calls("POST", "/graphql")), 3) // the second time it is seen to be resolved
}

func TestFromAnIssueToAMerge(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, githubsim.Files{"old/gone.txt": "x", "kept.txt": "kept"}), t.Context()
	must(w.people.Push("", githubsim.Change{
		Files: githubsim.Files{"bin/run": "old"}, Modes: map[string]string{"bin/run": githubsim.Executable},
	}))
	issue := must(w.repo.CreateIssue(ctx, "A bug", "evidence"))
	parent := must(w.repo.BranchHead(ctx, "main"))
	for _, idle := range []FileChange{{Path: "kept.txt", Content: []byte("kept")}, {Path: "kept.txt/x", Delete: true}} {
		wantErr(t, errOf(w.repo.CommitFiles(ctx, parent, "Nothing", []FileChange{idle})), ErrNoChange)
	}
	sha := must(w.repo.CommitFiles(ctx, parent, "Fix the bug", []FileChange{
		{Path: "bin/run", Content: []byte("new")}, {Path: "new/dir/logo", Content: []byte("\x00\xff")}, {Path: "empty"},
		{Path: "old/gone.txt", Delete: true}, {Path: "never/there", Delete: true},
	}))
	same(t, must(w.repo.Commit(ctx, sha)).Parents, []string{parent})

	const branch = "conclave/fix-1"
	wantErr(t, errOf(w.repo.BranchHead(ctx, branch)), ErrNotFound)
	w.sim.Fail(githubsim.Fault{Path: "**/git/ref/**", Status: 409, Message: "Git Repository is empty."})
	wantErr(t, errOf(w.repo.BranchHead(ctx, "main")), ErrNotFound)
	simtest.OK(t, w.repo.CreateBranch(ctx, branch, sha))
	wantErr(t, w.repo.CreateBranch(ctx, branch, sha), ErrInvalid)
	wantErr(t, errOf(w.repo.PullByBranch(ctx, branch)), ErrNotFound)
	pull := must(w.repo.CreatePull(ctx, NewPull{Title: "Fix the bug", Head: branch, Base: "main"}))
	same(t, must(w.repo.Issues(ctx)), []Issue{issue})
	same(t, must(w.repo.OtherChecks(ctx, sha)), nil)
	same(t, must(w.repo.HasMergeQueue(ctx, "main")), false)
	same(t, must(w.repo.MergeQueueRefs(ctx)), nil)

	wantErr(t, errOf(w.repo.SquashMerge(ctx, pull.Number, Squash{HeadSHA: parent})), ErrHeadMoved)
	merged := must(w.repo.SquashMerge(ctx, pull.Number, Squash{HeadSHA: sha, Title: "Fix the bug"}))
	found := must(w.repo.PullByBranch(ctx, branch))
	same(t, []any{found.Number, found.Merged, found.MergeCommit}, []any{pull.Number, true, merged})
	for name, want := range map[string]string{
		"bin/run": "100755 new", "new/dir/logo": "100644 \x00\xff", "empty": "100644 ", "kept.txt": "100644 kept",
	} {
		content, mode, err := w.people.ReadFile("main", name)
		same(t, mode+" "+must(content, err), want)
	}
	wantErr(t, errOf(w.repo.File(ctx, "old/gone.txt", "", 9)), ErrNotFound)
}
