package command

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/conclave/conclave/thread"
)

// maxRead bounds the parser, whose time on some Markdown grows with the square of its length.
const maxRead = 24 << 10

var (
	blankLine  = regexp.MustCompile(`\n[ \t]*\n`)
	markdown   = goldmark.DefaultParser()
	newlines   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	opening    = regexp.MustCompile(`(?im)^[\t\pZ]*` + prefix + `(?:[\s\pZ:]|$)`)
	quotingTag = regexp.MustCompile(`(?i)<(/?)(?:blockquote|q|pre|code|samp|kbd|tt)(?:[\s>]|$)`)
)

// reader walks a comment's top-level blocks.
type reader struct {
	source []byte
	quoted int // HTML quotes and code that are open here
	found  []string
}

// passages lists the text of each command, from its prefix on.
func passages(body string) ([]string, error) {
	r := &reader{source: upToLastCandidate([]byte(newlines.Replace(strings.TrimPrefix(body, "\ufeff"))))}
	if len(r.source) > maxRead {
		return nil, thread.Refuse(thread.TooLarge, "commands must end within a comment's first %d KB; send them in a shorter one", maxRead>>10)
	}
	for block := markdown.Parse(text.NewReader(r.source)).FirstChild(); block != nil; block = block.NextSibling() {
		switch block.Kind() {
		case ast.KindHTMLBlock:
			r.countTags(block.Lines())
		case ast.KindParagraph, ast.KindHeading: // the dashes above a mail's signature make a heading of its last paragraph
			r.prose(block)
		}
	}
	return r.found, nil
}

// upToLastCandidate ends at the blank line after the last line that looks like a command. No later text can quote it.
func upToLastCandidate(source []byte) []byte {
	candidates := opening.FindAllIndex(source, -1)
	if len(candidates) == 0 {
		return nil
	}
	last := candidates[len(candidates)-1][0]
	if blank := blankLine.FindIndex(source[last:]); blank != nil {
		return source[:last+blank[1]]
	}
	return source
}

func (r *reader) countTags(html *text.Segments) {
	for _, tag := range quotingTag.FindAllSubmatch(html.Value(r.source), -1) {
		if len(tag[1]) == 0 {
			r.quoted++
		} else {
			r.quoted = max(r.quoted-1, 0)
		}
	}
}

func (r *reader) prose(block ast.Node) {
	plain := map[int]bool{} // where text starts that is inside nothing else
	for inline := block.FirstChild(); inline != nil; inline = inline.NextSibling() {
		switch n := inline.(type) {
		case *ast.RawHTML:
			r.countTags(n.Segments)
		case *ast.Text:
			plain[n.Segment.Start] = r.quoted == 0
		}
	}
	lines := block.Lines()
	end := 0
	var starts []int
	for i := range lines.Len() {
		line := lines.At(i)
		if end = line.Stop; plain[line.Start] && r.opens(line) {
			starts = append(starts, line.Start)
		}
	}
	for i, start := range starts {
		stop := end
		if i+1 < len(starts) {
			stop = starts[i+1]
		}
		r.found = append(r.found, string(r.source[start:stop]))
	}
}

// opens looks at the whole line as it was typed, of which a heading's text is only a part.
func (r *reader) opens(line text.Segment) bool {
	start := line.Start
	for start > 0 && r.source[start-1] != '\n' {
		start--
	}
	return opening.Match(r.source[start:line.Stop])
}
