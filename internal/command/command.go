// Package command reads the /conclave commands in a GitHub comment. It is pure, and knows nothing of who may give
// them or whether they make sense on a thread.
//
// A command starts a line of the writer's own prose. One in a quote, a list, code or an HTML comment is only text.
package command

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/conclave/conclave/thread"
)

// Verb is what a command asks for.
type Verb string

// The verbs.
const (
	Review   Verb = "review"
	Dismiss  Verb = "dismiss"
	Override Verb = "override"
	Help     Verb = "help"
)

const (
	prefix      = "/conclave"
	maxCommands = 20
)

// Command is one command. What its writer left out is empty.
type Command struct {
	Verb     Verb
	SHA      string
	Findings []string
	Reason   string // runs to the next command or the end of the paragraph
}

var (
	// A short word of the letters a to f is a word, such as "a" or "bad".
	commit   = regexp.MustCompile(`^(?:[0-9a-f]{7,}|[a-f]*[0-9][0-9a-f]*)$`)
	findings = regexp.MustCompile(`^f\d+(?:,f\d+)*$`)
)

// Parse lists a comment's commands in order. It refuses them all if it cannot read one.
func Parse(body string) ([]Command, error) {
	passages, err := passages(body)
	if err != nil {
		return nil, err
	}
	if len(passages) > maxCommands {
		return nil, thread.Refuse(thread.Invalid, "a comment takes at most %d commands; spread them over several", maxCommands)
	}
	var commands []Command
	for _, passage := range passages {
		c, err := read(passage)
		if err != nil {
			return nil, err
		}
		commands = append(commands, c)
	}
	return commands, nil
}

// read takes the verb from the command's own line, and arguments from the following ones too.
func read(passage string) (Command, error) {
	line, more, _ := strings.Cut(passage, "\n")
	_, line = firstWord(line)
	verb, rest := firstWord(line)
	c, rest := Command{Verb: Verb(verb)}, strings.TrimSpace(rest+"\n"+more)
	switch c.Verb {
	case "", Help:
		return Command{Verb: Help}, nil
	case Review, Override:
		if word, after := firstWord(rest); commit.MatchString(word) {
			c.SHA, rest = word, after
		}
	case Dismiss:
		for word, after := firstWord(rest); findings.MatchString(word); word, after = firstWord(rest) {
			c.Findings, rest = append(c.Findings, strings.Split(strings.ToUpper(word), ",")...), after
		}
	default:
		return Command{}, thread.Refuse(thread.Invalid, "the commands are review, dismiss, override and help, and this is none of them")
	}
	c.Reason = rest
	return c, nil
}

// firstWord is in lower case, without the marks that people put around it.
func firstWord(text string) (word, rest string) {
	word = strings.TrimSpace(text)
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		word, rest = word[:end], strings.TrimSpace(word[end:])
	}
	return strings.ToLower(strings.Trim(word, "`,.:;!")), rest
}
