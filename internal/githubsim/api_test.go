package githubsim_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v66/github"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func TestCredentialsAreChecked(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	for lifetime, want := range map[time.Duration]int{time.Minute * 5: 200, -time.Second: 401, time.Hour: 401} {
		claims := jwt.MapClaims{"iss": f.sim.App().ID, "iat": time.Now().Unix() - 60, "exp": time.Now().Add(lifetime).Unix()}
		signed := must(jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(f.sim.App().Key))
		f.equal(fmt.Sprint("JWT for ", lifetime), status(f.client(nil).WithAuthToken(signed).Apps.Get(ctx, "")), want)
	}
	simtest.Repo(t, f.sim, "acme/other")
	token := got(f.app.Apps.CreateInstallationToken(ctx, f.repo.InstallationID(), &github.InstallationTokenOptions{
		RepositoryIDs: []int64{f.repo.ID()}, Permissions: &github.InstallationPermissions{Contents: new("read")},
	}))
	narrow := f.client(nil).WithAuthToken(token.GetToken())
	f.equal("own repository", status(narrow.Repositories.Get(ctx, owner, name)), 200)
	f.equal("other repository", status(narrow.Repositories.Get(ctx, owner, "other")), 404)
	f.equal("missing permission", status(narrow.PullRequests.Get(ctx, owner, name, 1)), 403)
	f.sim.ExpireTokens()
	f.equal("expired", status(narrow.Repositories.Get(ctx, owner, name)), 401)
	f.ok(f.sim.Suspend(f.repo.InstallationID()))
	f.equal("suspended", status(f.api.Repositories.Get(ctx, owner, name)), 403)
}

func TestCheckRunRules(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	var seen []string
	f.sim.OnCheckRun(func(run githubsim.CheckRun) { seen = append(seen, fmt.Sprint(run.State(), len(run.OpenPulls))) })
	f.equal("completed without conclusion", status(f.check(github.CreateCheckRunOptions{Status: new("completed")})), 422)
	long := &github.CheckRunOutput{Title: new("t"), Summary: new(strings.Repeat("é", 40_000))}
	f.equal("summary over the byte limit", status(f.check(github.CreateCheckRunOptions{Output: long})), 422)
	run := got(f.check(github.CreateCheckRunOptions{Conclusion: new("success")}))
	got(f.api.Checks.UpdateCheckRun(ctx, owner, name, run.GetID(), github.UpdateCheckRunOptions{Name: "conclave", Status: new("in_progress")}))
	got(f.check(github.CreateCheckRunOptions{Status: new("in_progress")}))
	simtest.WaitCheck(t, f.pull, "in_progress")
	f.equal("a completed run stays so", seen, []string{"success1", "success1", "in_progress1"})
	f.ok(f.repo.SetOtherCheck(f.pull.Head(), "conclave", "failure"))
	f.equal("latest of each App", got(f.api.Checks.ListCheckRunsForRef(ctx, owner, name, f.pull.Head(), nil)).GetTotal(), 2)
	f.equal("no statuses", got(f.api.Repositories.GetCombinedStatus(ctx, owner, name, f.pull.Head(), nil)).GetState(), "pending")
}

func TestFaultsAndLimits(t *testing.T) {
	f := setUp(t)
	for i, fault := range []githubsim.Fault{{}, {After: true}} {
		fault.Path = "**/check-runs"
		f.sim.Fail(fault)
		f.equal("status", status(f.check(github.CreateCheckRunOptions{})), 502)
		f.equal("stored", len(f.repo.CheckHistory(f.pull.Head())), i)
	}
	f.ok(f.sim.Throttle(f.repo.InstallationID(), githubsim.Throttle{For: time.Hour, Secondary: true, Status: 429}))
	f.equal("secondary", status(f.check(github.CreateCheckRunOptions{})), 429)
	f.ok(f.sim.Throttle(f.repo.InstallationID(), githubsim.Throttle{For: time.Hour}))
	_, _, err := f.check(github.CreateCheckRunOptions{})
	_, primary := errors.AsType[*github.RateLimitError](err)
	f.equal("primary", primary, true)
}

func TestListsPageAndUnchangedOnesAreFree(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	var last *githubsim.Pull
	for range 40 {
		last = must(f.repo.PutSynthetic(githubsim.SyntheticPull{}))
	}
	pulls, resp, err := f.api.PullRequests.List(ctx, owner, name, nil)
	f.ok(err)
	f.equal("size, newest, next page", []int{len(pulls), pulls[0].GetNumber(), resp.NextPage}, []int{30, 41, 2})
	f.sim.ResetCalls()
	req := must(f.api.NewRequest(http.MethodGet, "repos/acme/shop/pulls", nil))
	req.Header.Set("If-None-Match", resp.Header.Get("ETag"))
	resp, _ = f.api.Do(ctx, req, nil)
	f.equal("unchanged", []int{resp.StatusCode, f.sim.Counts().Billed}, []int{304, 0})
	base := last.Info().Base.SHA
	f.equal("synthetic merge base", got(f.api.Repositories.CompareCommits(ctx, owner, name, "main", last.Head(), nil)).MergeBaseCommit.GetSHA(), base)
	f.equal("pulls on a commit", len(got(f.api.PullRequests.ListPullRequestsWithCommit(ctx, owner, name, last.Head(), nil))), 1)
}

func TestRenamedRepositoryRedirects(t *testing.T) {
	f := setUp(t)
	f.ok(f.repo.Rename("store"))
	f.equal("read", got(f.api.Repositories.Get(t.Context(), owner, name)).GetFullName(), "acme/store")
	got(f.check(github.CreateCheckRunOptions{}))
	var statuses []int
	for _, c := range f.sim.Calls("", "/repos/**") {
		statuses = append(statuses, c.Status)
	}
	f.equal("statuses", statuses, []int{301, 200, 307, 201})
}

func TestDiffsRunFromTheMergeBase(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	must(f.repo.Push("", githubsim.Write("later.txt", "x")))
	must(f.pull.Push(githubsim.Change{Delete: []string{"README.md"}, Files: githubsim.Files{"d/é b.md": "# acme/shop\n", "é.bin": "\x00\x01"}}))
	var files []string
	for _, file := range got(f.api.Repositories.CompareCommits(ctx, owner, name, "main", f.pull.Head(), nil)).Files {
		files = append(files, fmt.Sprint(file.GetStatus(), " ", file.GetPreviousFilename(), ">", file.GetFilename(), " ", file.Patch != nil))
	}
	f.equal("files", files, []string{"added >a.go true", "renamed README.md>d/é b.md false", "added >é.bin false"})
	file, _, _, err := f.api.Repositories.GetContents(ctx, owner, name, "d/é b.md", &github.RepositoryContentGetOptions{Ref: f.pull.Head()})
	f.ok(err)
	f.equal("contents", must(file.GetContent()), "# acme/shop\n")
	simtest.Push(t, f.pull, "big", strings.Repeat("x\n", 20_001))
	f.equal("too large", status(f.api.PullRequests.GetRaw(ctx, owner, name, 1, github.RawOptions{Type: github.Diff})), 406)
}

func TestGitFetchesADeletedForkAndOldHeads(t *testing.T) {
	f, dir := setUp(t), t.TempDir()
	git := func(args ...string) (string, error) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
		out, err := cmd.Output()
		return strings.TrimSpace(string(out)), err
	}
	pull := simtest.Open(t, f.repo.As("stranger"), githubsim.PullOptions{Fork: true, Files: githubsim.Files{"a/b": "1", "a.b": "2"}})
	first, dropped := pull.Head(), simtest.Push(t, pull, "c", "3")
	f.ok(errors.Join(pull.ForcePush(first), pull.DeleteFork()))
	f.equal("head.repo is null", got(f.api.PullRequests.Get(t.Context(), owner, name, 2)).Head.Repo == nil, true)
	must(git("init"))
	remote := f.repo.Info().CloneURL
	_, err := git("fetch", remote)
	f.equal("refused without a token", err != nil, true)
	must(git("fetch", strings.Replace(remote, "//", "//x-access-token:"+must(f.repo.Token())+"@", 1), "refs/pull/2/head:pr", dropped))
	must(git("fsck", "--strict"))
	f.equal("head", must(git("rev-parse", "pr")), first)
	f.equal("old head", must(git("show", dropped+":c")), "3")
}

func TestReviewsNeedAnchorsInsideTheDiff(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	review := func(line int) int {
		return status(f.api.PullRequests.CreateReview(ctx, owner, name, 1, &github.PullRequestReviewRequest{
			Event: new("COMMENT"), Body: new("@ann, not `@bob`: see #7"),
			Comments: []*github.DraftReviewComment{{Path: new("a.go"), Line: &line, Side: new("RIGHT"), Body: new("Hm")}},
		}))
	}
	f.equal("outside, inside", []int{review(3), review(2)}, []int{422, 200})
	f.equal("mentions", f.sim.Mentions(), []string{"@ann", "#7"})
	first := f.pull.ReviewComments()[0]
	reply := func(to int64) int {
		req := must(f.api.NewRequest(http.MethodPost, fmt.Sprintf("repos/acme/shop/pulls/1/comments/%d/replies", to), map[string]string{"body": "Yes"}))
		resp, _ := f.api.Do(ctx, req, nil)
		return resp.StatusCode
	}
	f.equal("reply", reply(first.ID), 201)
	f.equal("reply to a reply", reply(f.pull.ReviewComments()[1].ID), 422)
	react := func() int {
		return status(f.api.Reactions.CreatePullRequestCommentReaction(ctx, owner, name, first.ID, "+1"))
	}
	f.equal("reacting twice", []int{react(), react()}, []int{201, 200})
	var answer struct {
		Data struct {
			Repository struct {
				PullRequest struct {
					ReviewThreads struct{ Nodes []struct{ ID string } }
				}
			}
		}
	}
	graphQL := func(query string, variables map[string]any) {
		must(f.api.Do(ctx, must(f.api.NewRequest(http.MethodPost, "../graphql", map[string]any{"query": query, "variables": variables})), &answer))
	}
	graphQL(`query($n:Int!){repository(owner:"acme",name:"shop"){pullRequest(number:$n){reviewThreads(first:9){nodes{id}}}}}`, map[string]any{"n": 1})
	graphQL(`mutation($id:ID!){resolveReviewThread(input:{threadId:$id}){thread{id}}}`, map[string]any{"id": answer.Data.Repository.PullRequest.ReviewThreads.Nodes[0].ID})
	f.equal("resolved", f.pull.ReviewComments()[0].Resolved, true)
}

func TestAFixIsCommittedOpenedAndMerged(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	issue := got(f.api.Issues.Create(ctx, owner, name, &github.IssueRequest{Title: new("Bug")}))
	f.equal("pull requests are issues", len(got(f.api.Issues.ListByRepo(ctx, owner, name, nil))), 2)
	base := got(f.api.Git.GetCommit(ctx, owner, name, got(f.api.Git.GetRef(ctx, owner, name, "heads/main")).Object.GetSHA()))
	tree := func(path string, content *string) (*github.Tree, *github.Response, error) {
		return f.api.Git.CreateTree(ctx, owner, name, base.Tree.GetSHA(), []*github.TreeEntry{{Path: &path, Mode: new("100755"), Type: new("blob"), Content: content}})
	}
	f.equal("workflow, absent file", []int{status(tree(".github/workflows/a.yml", new("x"))), status(tree("absent", nil))}, []int{403, 422})
	commit := got(f.api.Git.CreateCommit(ctx, owner, name, &github.Commit{Message: new("Fix"), Tree: got(tree("a.go", new("fixed"))), Parents: []*github.Commit{base}}, nil))
	got(f.api.Git.CreateRef(ctx, owner, name, &github.Reference{Ref: new("refs/heads/fix/1"), Object: &github.GitObject{SHA: commit.SHA}}))
	fix := got(f.api.PullRequests.Create(ctx, owner, name, &github.NewPullRequest{
		Title: new("Fix"), Head: new("fix/1"), Base: new("main"), Body: new(fmt.Sprint("Closes #", issue.GetNumber())),
	}))
	must(f.repo.Push("", githubsim.Write("other", "x")))
	merge := func(number int, sha string) int {
		return status(f.api.PullRequests.Merge(ctx, owner, name, number, "", &github.PullRequestOptions{SHA: sha, MergeMethod: "squash"}))
	}
	f.equal("moved, merged, conflict", []int{merge(fix.GetNumber(), base.GetSHA()), merge(fix.GetNumber(), commit.GetSHA()), merge(1, f.pull.Head())}, []int{409, 200, 405})
	content, mode, err := f.repo.ReadFile("main", "a.go")
	f.ok(err)
	f.equal("result", []string{content, mode, f.repo.Issues()[0].State}, []string{"fixed", githubsim.Executable, "closed"})
	mergeable := func() *bool { return got(f.api.PullRequests.Get(ctx, owner, name, 1)).Mergeable }
	f.equal("mergeable", []*bool{mergeable(), mergeable()}, []*bool{nil, new(false)})
}
