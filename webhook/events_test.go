package webhook

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	goccy "github.com/goccy/go-json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const pull = `"pull_request":{"number":7,"title":"Fix \"caf\u00e9\" \ud83d\ude00","body":null,"state":"open","draft":true,
	"user":{"login":"dependabot[bot]","type":"Bot"},"labels":[{"name":"a"},{"name":"b"}],"merged":false,
	"updated_at":"2026-01-02T03:04:05Z","links":{"self":[1,2.5e3,{"x":"}\\"}]},
	"head":{"sha":"aaa","repo":{"id":9,"owner":{"login":"forker"}}},"base":{"ref":"main","sha":"bbb"}}`

var (
	opened     = event("opened", pull)
	emptyIsNil = cmpopts.EquateEmpty()
)

func event(action, fields string) string {
	return `{"action":"` + action + `","installation":{"id":5},"sender":{"login":"ann","type":"User"},
	"repository":{"id":3,"full_name":"acme/shop","default_branch":"main","private":true},` + fields + `}`
}

func comment(body, userType, more string) string {
	return `"comment":{"id":11,"body":"` + body + `","user":{"login":"ann","type":"` + userType + `"}` + more + `}`
}

const (
	onPull  = `"issue":{"number":7,"pull_request":{}},`
	inline  = `"pull_request":{"number":7},`
	twoRepo = `[{"id":1,"full_name":"acme/a"},{"id":2,"full_name":"acme/b","private":true}]`
)

func TestWhatIsKept(t *testing.T) {
	t.Parallel()
	ann := User{Login: "ann"}
	fromFork := Pull{
		Number: 7, Title: `Fix "café" 😀`, Author: User{"dependabot[bot]", true}, State: "open", Draft: true,
		Labels: []string{"a", "b"}, UpdatedAt: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		HeadSHA: "aaa", HeadRepoID: 9, HeadOwner: "forker", BaseRef: "main", BaseSHA: "bbb",
	}
	forkGone := fromFork
	forkGone.HeadRepoID, forkGone.HeadOwner, forkGone.Before = 0, "", "000"
	repos := []Repo{{ID: 1, FullName: "acme/a"}, {ID: 2, FullName: "acme/b", Private: true}}

	tests := []struct {
		name, event, action, fields string
		want                        *Delivery
	}{
		{"a pull request", EventPullRequest, "opened", pull, &Delivery{Pull: &fromFork}},
		{"a retarget", EventPullRequest, "edited", pull, &Delivery{Pull: &fromFork}},
		{"a deleted fork", EventPullRequest, "synchronize", `"before":"000",` + strings.Replace(pull, `{"id":9,"owner":{"login":"forker"}}`, "null", 1), &Delivery{Pull: &forkGone}},
		{"an assignment", EventPullRequest, "assigned", pull, nil},
		{"no installation", EventPullRequest, "opened", pull + `,"installation":{"id":0}`, nil},
		{"a command in any case", EventIssueComment, "created", onPull + comment("/ConClave help", "User", ""), &Delivery{Comment: &Comment{ID: 11, Pull: 7, Body: "/ConClave help", Author: ann}}},
		{"an escaped slash", EventIssueComment, "created", onPull + comment(`\/conclave`, "User", ""), &Delivery{Comment: &Comment{ID: 11, Pull: 7, Body: "/conclave", Author: ann}}},
		{"an edited command", EventIssueComment, "edited", onPull + comment("/conclave help", "User", ""), nil},
		{"chat", EventIssueComment, "created", onPull + comment("thanks, conclave", "User", ""), nil},
		{"a bot's command", EventIssueComment, "created", onPull + comment("/conclave help", "Bot", ""), nil},
		{"a command on an issue", EventIssueComment, "created", `"issue":{"number":7},` + comment("/conclave help", "User", ""), nil},
		{"a reply", EventReviewComment, "created", inline + comment("no", "User", `,"in_reply_to_id":4`), &Delivery{Comment: &Comment{ID: 11, Pull: 7, Body: "no", Author: ann, Inline: true, InReplyTo: 4}}},
		{"an inline command", EventReviewComment, "created", inline + comment("/conclave", "User", ""), &Delivery{Comment: &Comment{ID: 11, Pull: 7, Body: "/conclave", Author: ann, Inline: true}}},
		{"an inline remark", EventReviewComment, "created", inline + comment("nit", "User", ""), nil},
		{"our own reply", EventReviewComment, "created", inline + comment(OwnMarker+"x -->", "Bot", `,"in_reply_to_id":4`), nil},
		{"a review", EventReview, "dismissed", inline + `"review":{"user":{"type":"User"}}`, &Delivery{Review: &Review{Pull: 7}}},
		{"a bot's review", EventReview, "submitted", inline + `"review":{"user":{"type":"Bot"}}`, nil},
		{"a re-run", EventCheckRun, "rerequested", `"check_run":{"name":"conclave","head_sha":"aaa","external_id":"3-7","app":{"id":8}}`, &Delivery{Rerun: &Rerun{"conclave", "aaa", "3-7", 8}}},
		{"a suite's re-run", EventCheckSuite, "rerequested", `"check_suite":{"head_sha":"aaa","app":{"id":8}}`, &Delivery{Rerun: &Rerun{HeadSHA: "aaa", AppID: 8}}},
		{"a finished run", EventCheckRun, "completed", `"check_run":{"head_sha":"aaa"}`, nil},
		{"a merge group", EventMergeGroup, "checks_requested", `"merge_group":{"head_sha":"ccc","head_ref":"refs/heads/q"}`, &Delivery{MergeGroup: &MergeGroup{"ccc", "refs/heads/q"}}},
		{"a push to the default branch", EventPush, "", `"ref":"refs/heads/main","after":"ddd"`, &Delivery{Push: &Push{Branch: "main"}}},
		{"a forced push elsewhere", EventPush, "", `"ref":"refs/heads/x/main","forced":true`, &Delivery{Push: &Push{Branch: "x/main", Forced: true}}},
		{"a push elsewhere", EventPush, "", `"ref":"refs/heads/x/main","after":"ddd"`, nil},
		{"a tag of that name", EventPush, "", `"ref":"refs/tags/main","after":"ddd"`, nil},
		{"an installation", EventInstallation, "created", `"repositories":` + twoRepo, &Delivery{Added: repos}},
		{"its removal", EventInstallation, "deleted", `"repositories":` + twoRepo, &Delivery{Removed: repos}},
		{"its suspension", EventInstallation, "suspend", `"repositories":null`, &Delivery{}},
		{"repositories taken out", EventInstallationRepositories, "removed", `"repositories_added":[],"repositories_removed":` + twoRepo, &Delivery{Removed: repos}},
		{"an archived repository", EventRepository, "archived", `"changes":{}`, &Delivery{}},
		{"a new repository", EventRepository, "created", `"changes":{}`, nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			inbox := &fakeInbox{}
			w := serve(Handler(secret, inbox), signed(tt.event, event(tt.action, tt.fields)))
			status, want := 204, []*Delivery{}
			if d := tt.want; d != nil {
				d.GUID, d.Event, d.Action, d.Installation, d.Sender = "guid-1", tt.event, tt.action, 5, ann
				d.Repo = Repo{ID: 3, FullName: "acme/shop", DefaultBranch: "main", Private: true}
				status, want = 202, []*Delivery{d}
			}
			if diff := cmp.Diff(want, inbox.got, emptyIsNil); diff != "" || w.Code != status {
				t.Errorf("answered %d %s, want %d\n%s", w.Code, w.Body, status, diff)
			}
		})
	}
}

// FuzzDecoding holds the fast decoder to the standard one: whatever that accepts must read the same, and nothing may
// crash it.
func FuzzDecoding(f *testing.F) {
	f.Add(opened)
	f.Add(event("created", onPull+comment(`/conclave \n\u0041\ud800`, "User", `,"created_at":null`)))
	f.Add(event("added", `"repositories_added":`+twoRepo))
	f.Add(event("", `"ref":"refs/heads/main","after":"d","merge_group":null,"check_run":{"app":{"id":-1}}`))
	f.Fuzz(func(t *testing.T, body string) {
		for event := range interests {
			if d, err := parse(event, []byte(body)); (d == nil) == (err == nil) {
				t.Fatalf("%s gave %v and %v", event, d, err)
			}
		}
		var want, got payload
		if !utf8.ValidString(body) || json.Unmarshal([]byte(body), &want) != nil {
			return
		}
		if err := goccy.Unmarshal([]byte(body), &got); err != nil {
			t.Fatalf("refused valid JSON: %v", err)
		}
		if diff := cmp.Diff(want, got, emptyIsNil); diff != "" {
			t.Fatal(diff)
		}
	})
}
