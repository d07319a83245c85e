package github

import "strings"

// Marker opens the hidden HTML comment by which the App knows one of its own texts again, after a write whose outcome
// it never learnt. The text's name follows it.
type Marker string

const markerEnd = " -->"

// Mark puts a name at the start of a body.
func (m Marker) Mark(name, body string) string { return string(m) + name + markerEnd + "\n" + body }

// NameIn reads the name that Mark put on a body. It counts only in the bot's own text, and only at the very start,
// where nobody else's words stand.
func (m Marker) NameIn(body string, author User, bot string) (name string, marked bool) {
	rest, marked := strings.CutPrefix(body, string(m))
	if !marked || !strings.EqualFold(author.Login, bot) {
		return "", false
	}
	name, _, _ = strings.Cut(rest, markerEnd)
	return name, true
}
