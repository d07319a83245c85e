package thread

import (
	"slices"
	"strings"
	"unicode"
)

// Text is prose that may be long. The store keeps a long one in a record of its own, named by Ref, so that a thread
// stays small; Value is then empty until somebody loads it. The rules never read it.
type Text struct {
	Value string `json:"value,omitempty"`
	Ref   string `json:"ref,omitempty"`
	Size  int    `json:"size,omitempty"`
}

// Prose wraps a string as a Text.
func Prose(s string) Text { return Text{Value: s} }

// Omitted reports whether there is text that has not been loaded.
func (t Text) Omitted() bool { return t.Ref != "" && t.Value == "" }

// Texts lists every text of the thread, the most needed first: what frames the review, then the findings for which
// urgent holds, then the rest, from new to old, and last the reasons of votes that their family has replaced.
func (t *Thread) Texts(urgent func(*Finding) bool) []*Text {
	var first, rest, replaced []*Text
	var heard []string
	add := func(list *[]*Text, texts ...*Text) {
		for _, text := range texts {
			if *text != (Text{}) {
				*list = append(*list, text)
			}
		}
	}
	addReason := func(list *[]*Text, d *Decision) {
		if d != nil {
			add(list, &d.Reason)
		}
	}
	add(&first, &t.Terms.Instructions, &t.Pull.Body)
	for i := range slices.Backward(t.Findings) {
		f, list := &t.Findings[i], &rest
		if urgent != nil && urgent(f) {
			list = &first
		}
		add(list, &f.Body)
		for j := range slices.Backward(f.Replies) {
			add(list, &f.Replies[j].Body)
		}
		heard = heard[:0]
		for j := range slices.Backward(f.Votes) {
			if v := &f.Votes[j]; slices.Contains(heard, v.Family) {
				add(&replaced, &v.Reason)
			} else {
				add(list, &v.Reason)
				heard = append(heard, v.Family)
			}
		}
		add(list, &f.Suggestion)
		addReason(list, f.Dismissal)
	}
	for i := range slices.Backward(t.Fixes) {
		add(&rest, &t.Fixes[i].Note)
	}
	for i := range slices.Backward(t.Reviews) {
		add(&rest, &t.Reviews[i].Note)
	}
	for i := range slices.Backward(t.Rounds) {
		addReason(&rest, t.Rounds[i].Override)
		addReason(&rest, t.Rounds[i].Resolved)
	}
	return slices.Concat(first, rest, replaced)
}

// TitleKey is equal for titles that differ only in case, punctuation and spacing. Operators stay, since "a < b" and
// "a > b" are different faults.
func TitleKey(title string) string {
	key := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Punct, unicode.White_Space, unicode.Sk) {
			return -1
		}
		return unicode.ToLower(r)
	}, title)
	if key == "" {
		return title
	}
	return key
}
