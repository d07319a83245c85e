package view

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const site = "https://github.com"

var now = time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC)

func opened() *thread.Thread {
	policy := thread.DefaultPolicy()
	return &thread.Thread{
		Pull:   thread.Pull{RepoID: 1, Repo: "acme/shop", Number: 7, Title: "Add <b>", Author: "dev", HeadSHA: "h1", BaseRef: "main"},
		Terms:  policy.Terms(thread.Change{}),
		Rounds: []thread.Round{{HeadSHA: "h1", StartedAt: now}}, ActiveAt: now,
	}
}

// argued has one finding that ann raised and took back at h1, and bob confirmed at h2. ann holds the turn.
func argued() *thread.Thread {
	t := opened()
	t.Pull.HeadSHA, t.Rounds = "h2", append(t.Rounds, thread.Round{HeadSHA: "h2", StartedAt: now})
	t.Findings = []thread.Finding{{
		ID: "F1", Severity: thread.Major, Title: "Leak", Body: thread.Prose("Never closed."), RaisedBy: "ann", Round: 1,
		Votes: []thread.Vote{
			{Harness: "ann", Family: "a", Choice: thread.Confirm, Round: 1},
			{Harness: "ann", Family: "a", Choice: thread.Deny, Round: 1, Reason: thread.Prose("It is.")},
			{Harness: "bob", Family: "b", Choice: thread.Confirm, Round: 2},
		},
		Replies: []thread.Reply{{By: "dev", Body: thread.Prose("Where?"), At: now}},
	}}
	t.Reviews = []thread.Review{
		{Harness: "ann", Family: "a", Round: 1, Stance: thread.StanceDeny, Verdict: thread.Approve, At: now},
		{Harness: "lint", Family: "a", Round: 2, Stance: thread.StanceDeny, Verdict: thread.Comment, At: now},
		{Harness: "bob", Family: "b", Round: 2, Stance: thread.StanceDeny, Verdict: thread.RequestChanges, Grounds: []int{0}, At: now},
	}
	t.Turns.Live = &thread.Turn{ID: "t1", Kind: thread.KindReview, Harness: "ann", Family: "a", Round: 2, HeadSHA: "h2", Lease: time.Minute}
	return t
}

func TestANewThreadHasNullsAndEmptyLists(t *testing.T) {
	th := opened()
	got, err := wire.Encode(Thread(th, consensus.Judge(th, now), site))
	want := `{"id":"1-7","pr_url":"https://github.com/acme/shop/pull/7","repo":"acme/shop","number":7,"title":"Add <b>","author":"dev",` +
		`"head_sha":"h1","base_ref":"main","pending_head":null,"fork":false,"state":"open","reason":"waiting","round":1,` +
		`"round_started_at":"2030-03-01T12:00:00Z","review_count":0,"last_reviewer":null,"turn":null,"approvals":[],"quorum":2,` +
		`"gate":{"clear":true,"blocking":[]},"findings":[],"reviews":[],"fixes":[],"authors":[],"objectors":[]}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestAFindingShowsEveryVoteAndWhichCount(t *testing.T) {
	th := argued()
	got := Thread(th, consensus.Judge(th, now), site)
	want := []wire.Finding{{
		ID: "F1", Severity: thread.Major, Title: "Leak", Body: "Never closed.", Status: "open", Blocking: true,
		RaisedBy: "ann", Round: 1, HeadSHA: "h1",
		Votes: []wire.Vote{
			{Harness: "ann", Family: "a", Vote: thread.Confirm, Round: 1},
			{Harness: "ann", Family: "a", Vote: thread.Deny, Round: 1, Reason: "It is.", Counts: true},
			{Harness: "bob", Family: "b", Vote: thread.Confirm, Round: 2, Counts: true},
		},
		Replies: []wire.Reply{{By: "dev", Body: "Where?", At: now}},
	}}
	if diff := cmp.Diff(want, got.Findings); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got.ReviewCount != 1 || *got.LastReviewer != "bob" || len(got.Reviews) != 3 || got.Gate.Clear || got.PendingHead != nil {
		t.Errorf("got %+v", got)
	}
}

func TestPendingHeadRepeatsTheHeadDuringASupersededTurn(t *testing.T) {
	th := argued()
	th.Turns.Live.Round, th.Turns.Live.HeadSHA = 1, "h1"
	if got := Thread(th, consensus.Judge(th, now), site); got.PendingHead == nil || *got.PendingHead != "h2" || got.Turn.HeadSHA != "h1" {
		t.Errorf("pending head %v, turn %+v", got.PendingHead, got.Turn)
	}
}

func TestATurnKnowsWhatItsHolderLastReviewed(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*thread.Thread)
		want   *string
	}{
		"a reviewer":    {func(*thread.Thread) {}, new("h1")},
		"an advisor":    {func(t *thread.Thread) { t.Turns.Live.Advisor = true }, new("h2")},
		"a newcomer":    {func(t *thread.Thread) { t.Turns.Live.Family = "c" }, nil},
		"a void review": {func(t *thread.Thread) { t.Reviews[0].Void = true }, nil},
	} {
		th := argued()
		c.change(th)
		if diff := cmp.Diff(c.want, Turn(th, consensus.Judge(th, now), site, nil).LastReviewedSHA); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestATurnSaysWhenTextsAreLeftOut(t *testing.T) {
	th := argued()
	for _, truncated := range []bool{false, true} {
		if truncated {
			th.Findings[0].Body = thread.Text{Ref: "elsewhere", Size: 13}
		}
		turn := Turn(th, consensus.Judge(th, now), site, nil)
		if turn.Truncated != truncated || strings.Contains(turn.Prompt, "Never closed.") == truncated {
			t.Errorf("truncated is %t, want %t, with the prompt:\n%s", turn.Truncated, truncated, turn.Prompt)
		}
	}
}

func TestATurnFitsItsPublishedSchema(t *testing.T) {
	th := argued()
	encoded, err := wire.Encode(Turn(th, consensus.Judge(th, now), site, nil))
	if err != nil {
		t.Fatal(err)
	}
	var instance any
	if err := json.Unmarshal(encoded, &instance); err != nil {
		t.Fatal(err)
	}
	schema, err := wire.Schema(reflect.TypeFor[wire.Turn]()).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := schema.Validate(instance); err != nil {
		t.Error(err)
	}
}
