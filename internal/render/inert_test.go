package render

import (
	"bytes"
	"flag"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rawhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/conclave/conclave/internal/command"
)

// The same texts are tried every time, unless -rapid.seed and -rapid.checks ask for others.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}

var (
	gfm = goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(rawhtml.WithUnsafe()))

	codeElement = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	harmlessTag = regexp.MustCompile(`</?(p|pre|ul|ol|li|blockquote)( start="\d+")?>`)
	actingFence = regexp.MustCompile(`(?i)<code class="language-(suggestion|mermaid|math)"`)
	live        = regexp.MustCompile(`(?im)@[a-z\d]|#\d|gh-\d|https?://\S|www\.\S`)
	commandLine = regexp.MustCompile(`(?m)^[ >]*/\w`)
)

// checkInert reads Markdown as GitHub does, and fails on anything in it but text, code and lists.
func checkInert(t interface{ Fatalf(string, ...any) }, markdown string) {
	const after = "\n\nthe end"
	var page bytes.Buffer
	if err := gfm.Convert([]byte(markdown+after), &page); err != nil || !strings.HasSuffix(page.String(), "<p>the end</p>\n") {
		t.Fatalf("%q swallows what follows it (%v):\n%s", markdown, err, &page)
	}
	prose := harmlessTag.ReplaceAllString(codeElement.ReplaceAllString(page.String(), " "), " ")
	commands, err := command.Parse(markdown)
	switch {
	case strings.Contains(prose, "<"), actingFence.MatchString(page.String()):
		t.Fatalf("%q has live markup:\n%s", markdown, &page)
	case live.MatchString(html.UnescapeString(prose)):
		t.Fatalf("%q has a mention, a reference or a link:\n%s", markdown, &page)
	case commands != nil || err != nil, !strings.Contains(markdown, "```") && commandLine.MatchString(markdown):
		t.Fatalf("%q has a command", markdown)
	case strings.Contains(strings.ToLower(markdown), "<!-- conclave"):
		t.Fatalf("%q has a marker", markdown)
	}
}

func checkAllForms(t interface{ Fatalf(string, ...any) }, text string) {
	for _, form := range []func(string) string{Line, Block, Quote, Code} {
		checkInert(t, form(text))
	}
}

var pieces = []string{
	"@ann", "@", "ann", "#12", "#", "12", "GH", "-", "-12", "fixes ", "acme/shop#1", "https://github.com/a/b/issues/1", "http:", "//", "www", ".",
	"/conclave review", "/", "conclave", "/lgtm", "<!-- conclave 1 F1 -->", "<!--", "![x](//e.example/x.png)", "<img src=x>", "</details>", "[a]: b", "[^1]",
	"`", "``", "```", "` `", "~~~", "suggestion", "go", "\\", "\n", "\n", "\r", " ", "    ", "\t", "|", ":-", "---", "=", "- ", "1. ", "> ", "&#64;", "&commat;",
	"\x00", "\x01", "\u202e", "\u2028", "\xff", "*", "_", "$", "a@b.example",
}

func TestAnyTextIsInert(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			checkAllForms(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "text"), ""))
		}
	})
}

func FuzzInert(f *testing.F) {
	for _, text := range append(pieces, "GH` `-12", "http://`", "a`b@c.example`", "` `/lgtm", "a\n:-\n`x @ann|`", "\x01 /lgtm", "```suggestion\nrm\n```", "- a\n```\n@ann") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkAllForms(t, text) })
}

func TestTextKeepsItsLooks(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"call `f(*p)` on a_b":                "call `f(*p)` on a\\_b",
		"see https://e.example/a_b":          "see `https://e.example/a_b`",
		"in `.github/conclave.yml`":          "in `.github/conclave.yml`",
		"one\r\n\r\n~~~go\nx := <-c\n~~~\n":  "one\n\n\n```go\nx := <-c\n```",
		"```suggestion\nreturn 0":            "```\nreturn 0\n```",
		"Because:\n- it is nil\n- it is big": "Because:\n- it is nil\n- it is big",
	} {
		if got := Block(text); got != want {
			t.Errorf("Block(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestBackticksStayCountable(t *testing.T) {
	t.Parallel()
	run := strings.Repeat("`", 300)
	for _, markdown := range []string{Code(run + "@ann"), Block("~~~\n" + run + "\n@ann")} {
		if checkInert(t, markdown); longestTicks(markdown) >= 80 {
			t.Errorf("%q has more backticks in a row than GitHub counts", markdown)
		}
	}
}
