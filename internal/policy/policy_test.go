package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/conclave/conclave/thread"
)

const everyKey = `# A comment.
quorum: 3
review_cap: 9
max_turns: 20
stall_after: 1h30m
settle: 10s
block_on: minor
trigger: label
label: Révision
drafts: true
forks: all
required_reviewers: [openai, google]
instructions: |
  One.
  Two.
paths:
  - {match: ["auth/**"], quorum: 4, instructions: Mind the sessions.}
  - match: ["docs/**"]
    quorum: 0
authors:
  - {login: "Dependabot[bot]", quorum: 0}
round_ceiling: off
carry_over: true
self_dismiss: false
comments: false
progress: false
autofix: true
automerge: true
`

func everySetting() thread.Policy {
	return thread.Policy{
		Quorum: 3, ReviewCap: 9, MaxTurns: 20, StallAfter: 90 * time.Minute, Settle: 10 * time.Second,
		BlockOn: thread.Minor, Trigger: "label", Label: "Révision", Drafts: true, Forks: "all",
		RequiredReviewers: []string{"google", "openai"}, Instructions: "One.\nTwo.",
		Paths: []thread.PathRule{
			{Match: []string{"auth/**"}, Quorum: new(4), Instructions: "Mind the sessions."},
			{Match: []string{"docs/**"}, Quorum: new(0)},
		},
		Authors:      []thread.AuthorRule{{Login: "dependabot[bot]"}},
		RoundCeiling: "off", CarryOver: true, Autofix: true, Automerge: true,
	}
}

func mustParse(t *testing.T, base thread.Policy, text string) thread.Policy {
	t.Helper()
	p, err := Parse(base, []byte(text))
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return p
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	crlf := strings.ReplaceAll(everyKey, "\n", "\r\n")
	for name, text := range map[string]string{
		"plain":            everyKey,
		"BOM":              "\ufeff" + everyKey,
		"CRLF":             crlf,
		"BOM and CRLF":     "\ufeff" + crlf,
		"CR":               strings.ReplaceAll(everyKey, "\n", "\r"),
		"UTF-16 LE":        utf16(unicode.LittleEndian, unicode.UseBOM, crlf),
		"UTF-16 BE":        utf16(unicode.BigEndian, unicode.UseBOM, everyKey),
		"no final newline": strings.TrimSpace(everyKey),
		"document markers": "---\n" + everyKey + "...\n",
		"trailing marker":  everyKey + "---\n",
	} {
		if diff := cmp.Diff(everySetting(), mustParse(t, thread.DefaultPolicy(), text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestSayingNothingChangesNothing(t *testing.T) {
	for _, text := range []string{
		"", "\n\n", "\ufeff", "# later\n", "---\n", "{}", "null", "quorum:\npaths: ~\ncomments: null\nlabel: # none",
		"#" + strings.Repeat("x", thread.MaxPolicyBytes-1),
	} {
		if diff := cmp.Diff(everySetting(), mustParse(t, everySetting(), text)); diff != "" {
			t.Errorf("%.40q (-want +got):\n%s", text, diff)
		}
	}
}

func TestListsAreReplacedAndTheBaseIsLeftAlone(t *testing.T) {
	base := everySetting()
	got := mustParse(t, base, "required_reviewers: [z]\npaths: [{match: [a/**], quorum: 1}]\nauthors: []\ninstructions: ''")
	want := everySetting()
	want.RequiredReviewers, want.Authors, want.Instructions = []string{"z"}, nil, ""
	want.Paths = []thread.PathRule{{Match: []string{"a/**"}, Quorum: new(1)}}
	if diff := cmp.Diff([]thread.Policy{everySetting(), want}, []thread.Policy{base, got}); diff != "" {
		t.Errorf("base and result (-want +got):\n%s", diff)
	}
}

func TestOtherSpellings(t *testing.T) {
	for text, means := range map[string]string{
		"QUORUM: '3'":                       "quorum: 3",
		`{"quorum": 3}`:                     "quorum: 3",
		"Trigger: LABEL":                    "trigger: label",
		"block_on: High":                    "block_on: blocker",
		"drafts: Yes\ncomments: off":        "drafts: true\ncomments: false",
		"drafts: on\ncomments: NO":          "drafts: true\ncomments: false",
		"round_ceiling: false":              "round_ceiling: off",
		"stall_after: 2H\nsettle: 0":        "stall_after: 120m\nsettle: 0s",
		"label: a\u00a0b":                   "label: a b",
		"label: 2024":                       "label: '2024'",
		"required_reviewers: OpenAI":        "required_reviewers: [openai]",
		"required_reviewers: [b, a, B]":     "required_reviewers: [a, b]",
		"authors: {login: '@A', quorum: 1}": "authors: [{login: a, quorum: 1}]",
		"paths: {match: a/**, quorum: 1}":   "paths: [{match: [a/**], quorum: 1}]",
		"quorum: &n 3\nreview_cap: *n":      "quorum: 3\nreview_cap: 3",
	} {
		got, want := mustParse(t, thread.DefaultPolicy(), text), mustParse(t, thread.DefaultPolicy(), means)
		if diff := cmp.Diff(want, got); diff != "" || cmp.Equal(got, thread.DefaultPolicy()) {
			t.Errorf("%q was ignored or misread (-want +got):\n%s", text, diff)
		}
	}
}

func TestGlobsMatchWhatTheySeemTo(t *testing.T) {
	files := []string{"auth", "auth/a.go", "auth/x/b.go", "authz/a.go", "a.go", "web/[id]/a.ts", ".env"}
	for glob, want := range map[string]string{
		"auth/**":       "auth auth/a.go auth/x/b.go",
		"/auth/**":      "auth auth/a.go auth/x/b.go",
		"./auth//**":    "auth auth/a.go auth/x/b.go",
		"auth":          "auth auth/a.go auth/x/b.go",
		"auth/":         "auth/a.go auth/x/b.go",
		"auth/*":        "auth/a.go",
		"**/x":          "auth/x/b.go",
		"{authz,web}":   "authz/a.go web/[id]/a.ts",
		"*.go":          "a.go",
		"**/a.{go,ts}":  "auth/a.go authz/a.go a.go web/[id]/a.ts",
		`web/\[id\]/**`: "web/[id]/a.ts",
		"**":            strings.Join(files, " "),
	} {
		p := mustParse(t, thread.DefaultPolicy(), fmt.Sprintf("paths: [{match: ['%s'], quorum: 3}]", glob))
		var matched []string
		for _, file := range files {
			if p.Terms(thread.Change{Files: []string{file}}).Quorum == 3 {
				matched = append(matched, file)
			}
		}
		if got := strings.Join(matched, " "); got != want {
			t.Errorf("%s matches %q, want %q", glob, got, want)
		}
	}
}

func aliasBomb() string {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return bomb
}

func TestRefusalsNameTheLineAndTheCause(t *testing.T) {
	rule := func(glob string) string { return "paths:\n- quorum: 3\n  match: ['" + glob + "']" }
	for _, c := range []struct{ text, want string }{
		{"drafts: true\nquorom: 2", `line 2: unknown key "quorom"; the nearest valid key is "quorum"`},
		{"review-cap: 5", `nearest valid key is "review_cap"`},
		{"reviewers: [a]", `nearest valid key is "required_reviewers"`},
		{"qourum:", `nearest valid key is "quorum"`},
		{"paths:\n- matches: a", `line 2: unknown key "matches"; the nearest valid key is "match"`},
		{"quorum: 2\nQuorum: 1", "line 2: quorum is already set on line 1"},
		{"quorum: 2\n---\nquorum: 1", "line 2: a second YAML document"},
		{"<<: {quorum: 1}", "line 1: merge keys"},
		{aliasBomb(), "aliases make the policy too large"},
		{"paths: &p [*p]", "aliases make the policy too large"},
		{"#" + strings.Repeat("x", thread.MaxPolicyBytes), "larger than 64 KB"},
		{"label: caf\xe9", "not UTF-8"},
		{utf16(unicode.LittleEndian, unicode.IgnoreBOM, "quorum: 2"), "not UTF-8"},
		{"paths:\n\t- match: a", "line 2: found character that cannot start any token; this is not valid YAML"},
		{"paths:\n- match: **/*.go", "quote values that hold *"},
		{"paths:\n- match: !docs/**", "line 2: YAML reads a value that starts with !"},
		{"```yaml\nquorum: 2\n```", "remove the Markdown fence"},
		{"drafts: true\nquorum:\u00a02\nforks: all", "no-break spaces"},
		{"quorum:2", "line 1: the policy must be keys with values"},
		{"- quorum: 2", "line 1: the policy must be keys with values"},
		{"quorum: 0", "line 1: quorum must be a whole number from 1 to 10"},
		{"quorum: 11", "from 1 to 10"},
		{"quorum: 1.5", "whole number"},
		{"quorum: [2]", "quorum must be a single value"},
		{"review_cap: 0", "from 1 to 100"},
		{"drafts: maybe", "drafts must be true or false"},
		{"forks: none", "line 1: forks must be one of maintainer, all"},
		{"block_on: off", "must be one of blocker, major, minor, nit"},
		{"stall_after: 2d", "stall_after must be a duration"},
		{"stall_after: 60", "with its unit"},
		{"stall_after: 0s", "from 1s"},
		{"stall_after: 8761h", "to 8760h"},
		{"settle: 500ms", "from 1s"},
		{"settle: -1s", "from 1s"},
		{"label: ' '", "label is required"},
		{"label: " + strings.Repeat("x", 51), "longer than 50"},
		{"instructions: ghp_" + strings.Repeat("aB3", 12), "line 1: instructions"},
		{"required_reviewers: a, b", "required_reviewers[0] must be 1 to 39 of"},
		{"required_reviewers: [a, ~]", "required_reviewers[1] must be a single value"},
		{"required_reviewers: [" + strings.Repeat("a,", 101) + "]", "more than 100 items"},
		{"paths: [auth/**]", "paths[0] must be keys with values"},
		{"paths: [{quorum: 3}]", "paths[0] needs match"},
		{"paths: [{match: [], quorum: 3}]", "paths[0].match must name at least one"},
		{"paths: [{match: a, quorum: ~}]", "paths[0] does nothing"},
		{"paths: [{match: a, quorum: -1}]", "from 0 to 10"},
		{rule(""), "line 3: paths[0].match[0] must be a path inside"},
		{rule("/"), "must be a path inside"},
		{rule("../a"), "must be a path inside"},
		{rule("a/[b"), "not a valid glob"},
		{rule("!a"), "cannot exclude"},
		{rule("**.go"), "** alone between slashes"},
		{rule(`src\auth`), "separate folders with /"},
		{rule(strings.Repeat("{a,b}", 4)), "at most 256 bytes and 3"},
		{"authors: [{login: a, quorum: ~}]", "authors[0] needs quorum"},
		{"authors: [{login: '*', quorum: 1}]", "must be a GitHub login"},
		{"authors:\n- {login: a, quorum: 1}\n- {login: A, quorum: 2}", "line 3: authors has two rules for a"},
		{"quorum: 3\nreview_cap: 2", "line 2: review_cap is 2, but quorum needs 3 reviews"},
		{"review_cap: 2\npaths: [{match: a, quorum: 3}]", "line 1: review_cap is 2, but paths needs 3"},
		{"review_cap: 2\nauthors: [{login: a, quorum: 3}]", "but authors needs 3"},
		{"max_turns: 2\nrequired_reviewers: [a, b, c]", "max_turns is 2, but required_reviewers needs 3"},
		{"max_turns: 1", "line 1: max_turns is 1, but quorum needs 2"},
		{"settle: 6h", "line 1: settle (6h0m0s) must be shorter than stall_after"},
	} {
		if _, err := Parse(thread.DefaultPolicy(), []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Parse(%.60q) = %v, want %q", c.text, err, c.want)
		}
	}
}

func TestConflictWithTheBaseNamesTheFilesLine(t *testing.T) {
	base := mustParse(t, thread.DefaultPolicy(), "review_cap: 2\nmax_turns: 2")
	_, err := Parse(base, []byte("drafts: true\nquorum: 3"))
	if want := "line 2: review_cap is 2, but quorum needs 3 reviews; raise review_cap"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func FuzzAcceptedPolicyCanPass(f *testing.F) {
	for _, seed := range []string{everyKey, aliasBomb(), "? [a]\n: b", "--- !!set {}\n---"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(thread.DefaultPolicy(), data)
		if err != nil {
			return
		}
		terms := p.Terms(thread.Change{Files: []string{"auth/a.go"}, FilesCut: true})
		if terms.Quorum < 1 || min(terms.ReviewCap, terms.MaxTurns) < max(terms.Quorum, len(terms.Required)) {
			t.Errorf("accepted terms that cannot pass: %+v", terms)
		}
	})
}
