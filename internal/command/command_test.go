package command

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/thread"
)

var readings = []struct {
	name, body string
	want       []Command
}{
	{"a review", "/conclave review", []Command{{Verb: Review}}},
	{"case and spacing do not matter", "\ufeff  /ConClave \u00a0 REVIEW\tABC1234 \r\n", []Command{{Verb: Review, SHA: "abc1234"}}},
	{"a word is no commit", "/conclave review a flaky run", []Command{{Verb: Review, Reason: "a flaky run"}}},
	{"too few digits are left for the rules to refuse", "/conclave review ab12", []Command{{Verb: Review, SHA: "ab12"}}},
	{"an override", "/conclave override `abc1234`: the release is *today*", []Command{{Verb: Override, SHA: "abc1234", Reason: "the release is *today*"}}},
	{"findings in any spelling", "/conclave dismiss f1, F2,F10 F1 is not F3", []Command{{Verb: Dismiss, Findings: []string{"F1", "F2", "F10", "F1"}, Reason: "is not F3"}}},
	{"no finding", "/conclave dismiss by design", []Command{{Verb: Dismiss, Reason: "by design"}}},
	{"a reason runs to the paragraph's end", "/conclave dismiss F1\nby\ndesign\n\nThanks", []Command{{Verb: Dismiss, Findings: []string{"F1"}, Reason: "by\ndesign"}}},
	{"several, after prose", "Hello\n/conclave dismiss F1 no\n /conclave review", []Command{{Verb: Dismiss, Findings: []string{"F1"}, Reason: "no"}, {Verb: Review}}},
	{"the bare word asks for help", "/conclave\nreview", []Command{{Verb: Help}}},
	{"above a mail's signature", "/conclave review\n-- \nAnn", []Command{{Verb: Review}}},
	{"after a quote", "> /conclave help\n\n/conclave review", []Command{{Verb: Review}}},
	{"after an HTML quote", "<blockquote>\n\nno\n\n</blockquote>\n\n/conclave review", []Command{{Verb: Review}}},
	{"within a line", "try /conclave review", nil},
	{"a path", "/conclave/main.go is wrong\n/conclave.yml too", nil},
	{"a quote", "> /conclave review", nil},
	{"a quote's lazy line", "> Ann wrote:\n/conclave review", nil},
	{"a fence", "```\n/conclave review\n```", nil},
	{"an open fence", "~~~sh\n\n/conclave review", nil},
	{"indented code", "    /conclave review", nil},
	{"a code span over lines", "`type\n/conclave review\nthere`", nil},
	{"a list", "- /conclave review\n\n  /conclave review", nil},
	{"a heading", "# /conclave review\n\n> \n/conclave-review", nil},
	{"an HTML comment", "<!--\n\n/conclave review\n\n-->", nil},
	{"an HTML comment within a paragraph", "a <!--\n/conclave review\n-->", nil},
	{"an HTML quote", "<BLOCKQUOTE>\n\n/conclave review\n\n</BLOCKQUOTE>", nil},
	{"HTML code", "see <code>\n/conclave review\n</code>", nil},
	{"a link's title", "[a](b \"\n/conclave review\n\")", nil},
}

func TestParse(t *testing.T) {
	t.Parallel()
	for _, tc := range readings {
		got, err := Parse(tc.body)
		if diff := cmp.Diff(tc.want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference:\n%s", tc.name, err, diff)
		}
	}
}

func TestOneUnreadableCommandRefusesAll(t *testing.T) {
	t.Parallel()
	for _, body := range []string{"/conclave review\n/conclave approve", strings.Repeat("/conclave review\n", maxCommands+1)} {
		if got, err := Parse(body); got != nil || thread.CodeOf(err) != thread.Invalid {
			t.Errorf("Parse(%q) = %v, %v", body, got, err)
		}
	}
}

func TestOnlyTheStartOfALongCommentCanCommand(t *testing.T) {
	t.Parallel()
	long := strings.Repeat(">", 250_000)
	if got, err := Parse("/conclave review\n\n" + long); len(got) != 1 || err != nil {
		t.Errorf("before a long text: %v, %v", got, err)
	}
	if got, err := Parse(long + "\n\n/conclave review"); got != nil || thread.CodeOf(err) != thread.TooLarge {
		t.Errorf("after a long text: %v, %v", got, err)
	}
}

func FuzzQuotedTextIsNoCommand(f *testing.F) {
	for _, tc := range readings {
		f.Add(tc.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if commands, _ := Parse(body); len(commands) > strings.Count(strings.ToLower(body), prefix) {
			t.Fatalf("%q gave %v", body, commands)
		}
		fence, lines := strings.Repeat("`", strings.Count(body, "`")+3), newlines.Replace(body)
		for _, quoted := range []string{
			"> " + strings.ReplaceAll(lines, "\n", "\n> "), "    " + strings.ReplaceAll(lines, "\n", "\n    "), fence + "\n" + body + "\n" + fence,
		} {
			if commands, err := Parse(quoted); commands != nil || thread.CodeOf(err) == thread.Invalid {
				t.Fatalf("%q gave %v, %v", quoted, commands, err)
			}
		}
	})
}

// BenchmarkParse reads comments of the greatest length, of the kinds that Markdown parsers are slow on.
func BenchmarkParse(b *testing.B) {
	for _, unit := range []string{"word ", ">", "- ", "[", "[a](", "*a _", "<a ", "`a``", "<!--", "[a]: b\n", "a\n"} {
		body := strings.Repeat(unit, (maxRead-20)/len(unit)) + "\n\n/conclave review"
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				_, _ = Parse(body)
			}
		})
	}
}
