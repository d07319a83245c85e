package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/fatih/color"
)

// console is the one way to the terminal. Formats are the program's own; every argument is taken to be somebody
// else's text, and loses its control sequences. Each call is one write.
type console struct {
	w      io.Writer
	colour bool
	aside  *console // standard error: progress, advice and errors
}

func newConsole(stdout, stderr io.Writer) *console {
	colour := stdout == io.Writer(os.Stdout) && !color.NoColor
	return &console{w: stdout, colour: colour, aside: &console{w: stderr, colour: colour}}
}

// styled is text that is coloured after it has been made safe.
type styled struct {
	text  string
	style color.Attribute
}

func bold(text string) styled   { return styled{text, color.Bold} }
func dim(text string) styled    { return styled{text, color.Faint} }
func green(text string) styled  { return styled{text, color.FgGreen} }
func yellow(text string) styled { return styled{text, color.FgYellow} }
func red(text string) styled    { return styled{text, color.FgRed} }

// steers reports whether a character acts on the terminal, or reorders what it shows.
func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// inert makes text one line that only shows itself.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case steers(r):
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "\uFFFD")))
}

func (c *console) render(arg any) any {
	switch arg := arg.(type) {
	case styled:
		if !c.colour || arg.text == "" {
			return inert(arg.text)
		}
		return color.New(arg.style).Sprint(inert(arg.text))
	case bool:
		return arg
	}
	if v := reflect.ValueOf(arg); v.CanInt() || v.CanUint() || v.CanFloat() {
		return arg
	}
	return inert(fmt.Sprint(arg))
}

// line prints a formatted line.
func (c *console) line(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = c.render(arg)
	}
	c.write(fmt.Sprintf(format, safe...) + "\n")
}

// block prints text of several lines, each behind the indent, so that none can pass for the program's own.
func (c *console) block(indent, text string) {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimRight(strings.TrimLeft(text, "\r\n"), " \r\n")) {
		b.WriteString(strings.TrimRight(indent+inert(strings.ReplaceAll(line, "\t", "    ")), " ") + "\n")
	}
	c.write(b.String())
}

// table prints rows in columns under a heading, which may be nil.
func (c *console) table(heading []string, rows [][]any) {
	var cells [][]string
	var widths []int
	if heading != nil {
		top := make([]any, len(heading))
		for i, name := range heading {
			top[i] = dim(name)
		}
		rows = append([][]any{top}, rows...)
	}
	for _, row := range rows {
		texts := make([]string, len(row))
		for i, cell := range row {
			if texts[i] = fmt.Sprint(c.render(cell)); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(texts[i]))
		}
		cells = append(cells, texts)
	}
	var b strings.Builder
	for _, texts := range cells {
		line := ""
		for i, text := range texts {
			line += text + strings.Repeat(" ", widths[i]-ansi.StringWidth(text)+2)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	c.write(b.String())
}

// json prints a value exactly, with whatever could steer a terminal escaped. An empty indent gives one line.
func (c *console) json(value any, indent string) error {
	var encoded, b strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("encode the output: %w", err)
	}
	for _, r := range encoded.String() {
		if r != '\n' && steers(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	if _, err := io.WriteString(c.w, b.String()); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

func (c *console) write(text string) { _, _ = io.WriteString(c.w, text) } // there is nowhere else to complain

// output is the --json flag.
type output struct {
	JSON bool `name:"json" help:"Print JSON."`
}

// print shows a command's result as JSON, or else in words.
func (o output) print(out *console, result any, words func()) error {
	if o.JSON {
		return out.json(result, "  ")
	}
	words()
	return nil
}
