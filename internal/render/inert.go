// Package render words what conclave posts on GitHub, as Markdown. It is pure.
//
// Text that anybody else wrote passes through [Line] or [Block], and then only shows itself: it mentions nobody,
// refers to no issue, loads no image, gives no command and forges no marker. Both write their own Markdown afresh
// from what they read, so reading it differently from GitHub can spoil its looks, never its safety.
package render

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
)

// gap is invisible, and keeps GitHub from reading two characters as one mention, reference or command.
const gap = "\u200b"

var (
	escaper = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", `*`, `\*`, `_`, `\_`, `[`, `\[`, `]`, `\]`, `<`, `&lt;`, `>`, `&gt;`, `&`, `&amp;`,
		`~`, `\~`, `|`, `\|`, `$`, `\$`, `@`, "@"+gap, `#`, `\#`+gap,
		"GH-", "GH"+gap+"-", "gh-", "gh"+gap+"-", "Gh-", "Gh"+gap+"-", "gH-", "gH"+gap+"-",
	)
	verbatim = regexp.MustCompile("(?i)``[^`].*?``|`[^`]+`|(?:[a-z][a-z0-9+.-]*://|www\\.|github\\.com/)[^\\s`]*")
	ourWords = regexp.MustCompile(`(?i)(\B/|<!--\s*)(conclave)`) // not in a path, which must survive a copy
	ruler    = regexp.MustCompile(`^[-+:=\d.) ]*[-=][-: ]*$`)    // would make a heading or a table of the line above
	fence    = regexp.MustCompile("^\\s*(`{3,}|~{3,})\\s*([\\w+#-]*)\\s*$")
	ticks    = regexp.MustCompile("`+")
)

// Line is untrusted text within one line of Markdown. Its code spans stay code, and its addresses become code.
func Line(text string) string {
	text = oneLine(text)
	var b strings.Builder
	if strings.HasPrefix(text, "/") || ruler.MatchString(text) { // a slash starts another bot's command
		b.WriteString(gap)
	}
	end := 0
	for _, span := range verbatimSpans(text) {
		code := Code(strings.Trim(text[span[0]:span[1]], "`"))
		if b.WriteString(escaper.Replace(text[end:span[0]])); end > 0 && end == span[0] || strings.Contains(code, "@") {
			b.WriteString(gap) // or its backticks could run into another span's, or be read as part of a mail address
		}
		b.WriteString(cmp.Or(code, gap)) // an empty span must not join its neighbours
		end = span[1]
	}
	b.WriteString(escaper.Replace(text[end:]))
	return b.String()
}

func verbatimSpans(text string) [][]int {
	if !strings.ContainsAny(text, "`/") && !strings.Contains(strings.ToLower(text), "www.") { // most text, and far quicker to tell
		return nil
	}
	return verbatim.FindAllStringIndex(text, -1)
}

// Code is untrusted text as a code span.
func Code(text string) string {
	if text = oneLine(text); text == "" {
		return ""
	}
	delimiter := strings.Repeat("`", longestTicks(text)+1)
	if len(delimiter) > 1 {
		text = " " + text + " "
	}
	return delimiter + text + delimiter
}

// Block is untrusted text of several lines, with its code blocks kept. It must start at the beginning of a line.
func Block(text string) string {
	var b, code strings.Builder
	var opened []string
	closeFence := func() {
		language := opened[2]
		if !plainLanguage(language) {
			language = ""
		}
		b.WriteString("\n" + fenced(language, disarm(code.String())) + "\n")
		code.Reset()
		opened = nil
	}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		match := fence.FindStringSubmatch(line)
		switch {
		case opened != nil && match != nil && match[2] == "" && strings.HasPrefix(match[1], opened[1]):
			closeFence()
		case opened != nil:
			code.WriteString(line)
		case match != nil:
			opened = match
		default:
			b.WriteString(Line(line) + "\n")
		}
	}
	if opened != nil {
		closeFence()
	}
	return strings.TrimSpace(b.String())
}

// plainLanguage leaves out the fences that GitHub acts on instead of showing.
func plainLanguage(language string) bool {
	switch strings.ToLower(language) {
	case "suggestion", "mermaid", "math", "geojson", "topojson", "stl":
		return false
	}
	return true
}

// fenced is a code block that its content cannot close.
func fenced(language, code string) string {
	delimiter := strings.Repeat("`", max(3, longestTicks(code)+1))
	return delimiter + language + "\n" + strings.TrimSuffix(code, "\n") + "\n" + delimiter
}

// Quote is untrusted text as a block quote.
func Quote(text string) string {
	return "> " + strings.ReplaceAll(Block(text), "\n", "\n> ")
}

func oneLine(text string) string {
	spaced := strings.Join(strings.Fields(text), " ") // first, since disarm drops some of the characters that part words
	if disarmed := disarm(spaced); disarmed != spaced {
		return strings.Join(strings.Fields(disarmed), " ")
	}
	return spaced
}

// tickRun is the most backticks left in a row: GitHub's parser stops counting them at 80 in a span and 255 in a fence.
var tickRun = strings.Repeat("`", 32)

// disarm breaks up what would pass for our commands and markers even in code, and drops characters that hide text.
func disarm(text string) string {
	text = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
	if text = strings.ReplaceAll(text, tickRun, tickRun+gap); !strings.ContainsAny(text, "/<") {
		return text
	}
	return ourWords.ReplaceAllString(text, "$1"+gap+"$2")
}

func longestTicks(text string) int {
	longest := 0
	for _, run := range ticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	return longest
}
