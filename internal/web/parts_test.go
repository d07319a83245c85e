package web

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestMarkdownLoadsAndRunsNothing(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"**a** `<b>`":                     "<p><strong>a</strong> <code>&lt;b&gt;</code></p>",
		"<script>alert(1)</script>":       "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"a <div onclick=x> b":             "<p>a &lt;div onclick=x&gt; b</p>",
		"![a](https://example.com/p.png)": `<p><a href="https://example.com/p.png" rel="nofollow noreferrer">a</a></p>`,
		"[a](javascript:alert(1))":        "<p>a</p>",
		"[a](/auth/link?key=x)":           "<p>a</p>",
		"[a](data:text/html,x)":           "<p>a</p>",
		"# Approved":                      "Approved",
	} {
		if got := strings.TrimSpace(string(markdown(source))); got != want {
			t.Errorf("%q became %s", source, got)
		}
	}
}

func TestMarkdownGrowsOnlyInProportion(t *testing.T) {
	t.Parallel()
	for _, source := range []string{
		strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + "\n" + strings.Repeat("x\n", 1000),
		"[a]: https://example.com/" + strings.Repeat("x", 5000) + "\n\n" + strings.Repeat("[a] ", 1000),
		strings.Repeat(">", 5000),
	} {
		if size := len(markdown(source)); size > 10*len(source) {
			t.Errorf("%d bytes of %.20q became %d", len(source), source, size)
		}
	}
}

func TestOnlyMarkdownThatWouldTakeQuadraticTimeStaysPlain(t *testing.T) {
	t.Parallel()
	for source, plain := range map[string]bool{
		strings.Repeat("[a](", 5000):                     true,
		strings.Repeat("*a_\n", 5000):                    true,
		strings.Repeat("*a* and `b_c[0]`\r\n\r\n", 1000): false,
	} {
		if strings.HasPrefix(string(markdown(source)), "<pre>") != plain {
			t.Errorf("%.20q: plain is not %t", source, plain)
		}
	}
}

func TestAnExcerptIsBoundedAndMarked(t *testing.T) {
	t.Parallel()
	content := strings.Repeat("line\r\n", 100)
	for _, c := range []struct {
		first, last int
		want        string
	}{
		{1, 1, "1-4, 1 marked"}, {50, 52, "47-55, 3 marked"}, {100, 100, "97-100, 1 marked"}, {10, 1<<63 - 1, "7-30, 21 marked"},
		{101, 101, "The file ends at line 100."},
	} {
		lines, got := excerpt(content, c.first, c.last)
		if got == "" {
			got = fmt.Sprintf("%d-%d, %d marked", lines[0].Number, lines[len(lines)-1].Number, strings.Count(fmt.Sprint(lines), "line true"))
		}
		if got != c.want {
			t.Errorf("lines %d to %d: %s", c.first, c.last, got)
		}
	}
}

func TestTimesReadPlainly(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 3, 31, 12, 0, 0, 0, time.UTC)
	for age, want := range map[time.Duration]string{
		-time.Second: "just now", -90 * time.Minute: "in 1h 30m", -10 * time.Minute: "in 10m", 61 * time.Second: "1 min ago",
		47 * time.Hour: "47 h ago", 72 * time.Hour: "3 days ago", 30 * 24 * time.Hour: "1 Mar 2030",
	} {
		if got := ago(now, now.Add(-age)); got != want {
			t.Errorf("%v is %q", age, got)
		}
	}
}

func TestEveryTemplateParses(t *testing.T) {
	t.Parallel()
	c := &Console{}
	if err := c.findTemplates(); err != nil || len(c.templates) == 0 {
		t.Fatalf("%d templates, %v", len(c.templates), err)
	}
	for name, parse := range c.templates {
		if _, err := parse(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnOverlongPathLeadsHome(t *testing.T) {
	t.Parallel()
	longest := "/threads?q=" + strings.Repeat("a", maxPagePath-len("/threads?q="))
	if localPath(longest) != longest || localPath(longest+"a") != "/" {
		t.Errorf("the limit is not at %d bytes", maxPagePath)
	}
}
