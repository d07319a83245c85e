package backup_test

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Once a release has written format 1, these two files never change: every later release must open them.
var generate = flag.Bool("generate", false, "make the sample of format 1 anew")

const (
	sampleFile = "testdata/format1.jsonl.gz"
	factsFile  = "testdata/format1.json"
)

// facts is what the server that made the sample said of its history, less what time or GitHub would change.
type facts struct {
	Secret    []byte // a reviewer's token on the test server that made the sample
	Threads   map[string]threadFacts
	Harnesses []string
	Halts     []thread.Halt
	Hunted    map[string]thread.HuntedFinding
	Placement struct{ Thread, ID, Status string }
}

type threadFacts struct {
	Findings []wire.Finding
	Reviews  []wire.Review
	Fixes    []wire.Fix
	Override *wire.Decision
}

// gather reads the facts through the API, given the token and the placement's ids.
func gather(t *testing.T, b *testbed.Bed, known facts) facts {
	ctx := t.Context()
	f := facts{Secret: known.Secret, Placement: known.Placement, Threads: map[string]threadFacts{}, Hunted: map[string]thread.HuntedFinding{}}
	reviewer := testbed.Client(t, b.URL, string(f.Secret))
	for listed, err := range reviewer.Threads(ctx, wire.ThreadQuery{}) {
		simtest.OK(t, err)
		whole, err := reviewer.Thread(ctx, listed.ID)
		simtest.OK(t, err)
		f.Threads[whole.ID] = threadFacts{whole.Findings, whole.Reviews, whole.Fixes, whole.Override}
	}
	for h, err := range b.Admin.Harnesses(ctx, false) {
		simtest.OK(t, err)
		f.Harnesses = append(f.Harnesses, h.Slug)
	}
	for finding, err := range b.Admin.Findings(ctx, wire.FindingQuery{}) {
		simtest.OK(t, err)
		f.Hunted[finding.ID+" "+finding.Stage] = finding.HuntedFinding
	}
	halts, err := b.Admin.Halts(ctx)
	simtest.OK(t, err)
	placement, err := b.Admin.Placement(ctx, f.Placement.Thread, f.Placement.ID)
	simtest.OK(t, err)
	f.Halts, f.Placement.Status = halts.Halts, string(placement.Status)
	return f
}

func TestFormat1IsOpenedServedAndAudited(t *testing.T) {
	t.Parallel()
	if *generate {
		makeSample(t)
	}
	file, err := os.ReadFile(sampleFile)
	simtest.OK(t, err)
	text, err := os.ReadFile(factsFile)
	simtest.OK(t, err)
	var want facts
	simtest.OK(t, json.Unmarshal(text, &want))

	for _, redis := range []bool{false, true} {
		b := testbed.Prepare(t, testbed.Options{Redis: redis})
		b.Sim.Fail(githubsim.Fault{Times: githubsim.Always}) // this GitHub is not the sample's
		restore(t, b, file)
		if diff := cmp.Diff(want, gather(t, b, want)); diff != "" {
			t.Errorf("(-then +now)\n%s", diff)
		}
		if audit := audited(t, b); audit.Chains < len(want.Threads)+len(want.Hunted)+1 {
			t.Errorf("the audit covers only %d chains", audit.Chains)
		}
	}
}

func makeSample(t *testing.T) {
	ctx, b := t.Context(), testbed.Start(t, testbed.Options{})
	must := func(_ any, err error) { t.Helper(); simtest.OK(t, err) }
	first, second, gone := b.Reviewer("first"), b.Reviewer("second"), b.Reviewer("gone")
	author := b.Join("author", thread.Grant{Roles: []thread.Role{thread.RoleAuthor}})
	long := strings.Repeat("A long text, with <markup>, \"quotes\", é, 💥 and \u2028.\n", 8)

	fixed := b.Open()
	id, bug := testbed.ThreadID(fixed), testbed.Bug("Divides by zero", testbed.CartPath, 4)
	bug.Body, bug.Suggestion = long, "\tif len(prices) == 0 {"
	first.Review(testbed.Object(bug, testbed.Bug("Overflows", testbed.CartPath, 3), testbed.Bug("Is slow", testbed.CartPath, 1)))
	denial := testbed.Object()
	denial.Votes, denial.Note = []thread.SubmittedVote{testbed.Vote("F2", thread.Deny)}, long
	second.Review(denial)
	must(author.Reply(ctx, id, "F3", wire.ReplyRequest{Body: long}))
	must(b.Admin.Dismiss(ctx, id, "F3", wire.DismissRequest{Reason: "It is fast enough."}))
	head := simtest.Push(t, fixed, "guard.go", "package shop\n")
	b.Wait(fixed, "open/waiting")
	must(author.RecordFix(ctx, id, wire.FixRequest{Commit: head, FindingIDs: []string{"F1"}, Note: "Guarded."}))
	placement, err := b.Admin.Place(ctx, id, wire.PlacementRequest{Harness: "first", IdempotencyKey: "once"})
	simtest.OK(t, err)
	first.Review(testbed.Approve(testbed.Vote("F1", thread.Fixed), testbed.Vote("F2", thread.Deny)))
	second.Review(testbed.Approve(testbed.Vote("F1", thread.Fixed)))
	simtest.WaitCheck(t, fixed, "success")
	simtest.OK(t, fixed.Merge())

	overridden := b.Open()
	gone.Review(testbed.Approve())
	simtest.OK(t, b.Admin.Revoke(ctx, "gone"))
	must(b.Admin.Override(ctx, testbed.ThreadID(overridden), wire.RulingRequest{HeadSHA: overridden.Head(), Reason: "The shop is down."}))

	hunter := b.Join("hunter", thread.Grant{Roles: []thread.Role{thread.RoleHunter}})
	validator := b.Join("validator", thread.Grant{Roles: []thread.Role{thread.RoleValidator}})
	must(b.Admin.StartHunt(ctx, wire.HuntRequest{Repo: "acme/shop", Prompt: "Look at the totals."}))
	must(hunter.Submit(ctx, hunter.Take(thread.KindHunt).ID, thread.HuntSubmission{Findings: []thread.HuntedFinding{
		{Severity: thread.Major, Title: "Totals are rounded twice", Body: long, Evidence: "1.005", Path: "README.md", Line: 1},
		{Severity: thread.Minor, Title: "Tax is ignored", Body: "It is.", Evidence: "0"},
	}}))
	for _, genuine := range []bool{true, false} {
		must(validator.Submit(ctx, validator.Take(thread.KindValidate).ID, thread.Validation{Real: &genuine, Severity: thread.Major, Reason: "I ran it."}))
	}

	b.Open()
	first.Take() // and never ends it
	b.Settle()
	must(b.Admin.Halt(ctx, wire.HaltRequest{Repo: "acme/depot", Reason: "Stocktaking."}))
	b.Settle()

	known := facts{Secret: []byte(first.Token)}
	known.Placement.Thread, known.Placement.ID = id, placement.ID
	text, err := json.MarshalIndent(gather(t, b, known), "", " ")
	simtest.OK(t, err)
	simtest.OK(t, os.WriteFile(factsFile, append(text, '\n'), 0o600))
	simtest.OK(t, os.WriteFile(sampleFile, download(t, b), 0o600))
}
