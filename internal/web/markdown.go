package web

import (
	"bytes"
	"html/template"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/conclave/conclave/thread"
)

// converter has no parser for HTML, which therefore shows as it was written: a finding is often about some. Nor has it
// tables or link references, with which a short text makes megabytes.
var converter = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithASTTransformers(util.Prioritized(imagesAsLinks{}, 0)),
	)),
	goldmark.WithExtensions(extension.Strikethrough),
	goldmark.WithRendererOptions(html.WithHardWraps()),
)

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return reflect.TypeOf(p.Value) == reflect.TypeOf(unwanted) })
}

// imagesAsLinks keeps an image's words and address, and loads nothing.
type imagesAsLinks struct{}

func (imagesAsLinks) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	var images []*ast.Image
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if image, ok := node.(*ast.Image); ok && entering {
			images = append(images, image)
		}
		return ast.WalkContinue, nil
	})
	for _, image := range images {
		link := ast.NewLink()
		link.Destination = image.Destination
		for image.HasChildren() {
			link.AppendChild(link, image.FirstChild())
		}
		image.Parent().ReplaceChild(image.Parent(), image, link)
	}
}

// sanitiser leaves out headings too, so that nobody's text passes for a part of the page.
var sanitiser = bluemonday.NewPolicy().
	AllowElements("p", "br", "hr", "em", "strong", "del", "code", "pre", "blockquote", "ul", "ol", "li").
	AllowAttrs("href").OnElements("a").AllowURLSchemes("http", "https").RequireNoFollowOnLinks(true).RequireNoReferrerOnLinks(true)

// deeplyNested is a line that opens dozens of quotes or lists, which take quadratic time.
var deeplyNested = regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){32}`)

// maxMarkup bounds the sum, over a text's paragraphs, of their length times their marks: each mark that opens a link or
// an emphasis may be searched to its paragraph's end.
const maxMarkup = 4_000_000

func tangled(source string) bool {
	cost := 0
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(source, "\r", ""), "\n\n") {
		for _, mark := range []string{"[", "*", "_", "~"} {
			cost += len(paragraph) * strings.Count(paragraph, mark)
		}
	}
	return cost > maxMarkup || deeplyNested.MatchString(source)
}

func markdown(source string) template.HTML {
	if tangled(source) {
		return template.HTML("<pre>" + template.HTMLEscapeString(source) + "</pre>") //nolint:gosec // it is escaped
	}
	var converted bytes.Buffer
	_ = converter.Convert([]byte(source), &converted)                   // a buffer takes every write
	return template.HTML(sanitiser.SanitizeReader(&converted).String()) //nolint:gosec // it has just been sanitised
}

// prose is the Markdown of a text that may not have been loaded.
func prose(t thread.Text) string {
	if t.Omitted() {
		return "*Left out, since this thread is very long. `conclave show --json` has all of it.*"
	}
	return t.Value
}
