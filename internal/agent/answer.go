package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/conclave/conclave/thread"
)

// answer is an agent's JSON object, with its field names in lower case. Its values are the server's to judge, so that
// a slip comes back as a refusal that the agent can mend.
type answer map[string]json.RawMessage

// telltales are the fields that mark an object as an answer, among the other JSON that an agent may quote.
var telltales = map[thread.Kind][]string{
	thread.KindReview:   {incompleteField, "verdict", "stance", "findings", "votes"},
	thread.KindHunt:     {incompleteField, "findings"},
	thread.KindValidate: {incompleteField, "real"},
	thread.KindFix:      {incompleteField, "note", "files"},
}

var (
	objectStart = regexp.MustCompile(`\{\s*"`)
	quotedField = regexp.MustCompile(`(?i)["'](incomplete|verdict|findings|votes|severity|real)\\*["']\s*:`)
	objection   = regexp.MustCompile(`(?i)request(ing|ed)?[_ ]changes|changes[_ ]requested|(not|n't|never) approve`)
)

// readAnswer finds the one answer in text that may wrap it in prose or fences. Where there is room for doubt about
// which answer was meant, there is none.
func readAnswer(text string, kind thread.Kind) (answer, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the answer is empty")
	}
	var found answer
	var around strings.Builder
	for rest := text; rest != ""; {
		before, object, after := cutObject(rest)
		around.WriteString(before)
		rest = after
		next := parseAnswer(object, kind)
		switch {
		case next == nil:
			around.Write(object)
		case repeatsField(object):
			return nil, errors.New("the answer is ambiguous: it gives a field twice")
		case found != nil && !maps.EqualFunc(found, next, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }):
			return nil, errors.New("the answer is ambiguous: it holds two different submissions")
		default:
			found = next
		}
	}
	switch prose := around.String(); {
	case found == nil:
		return nil, fmt.Errorf("the answer holds no readable submission: %s", excerpt(text))
	case quotedField.MatchString(prose):
		return nil, errors.New("the answer is ambiguous: it holds a submission and part of another")
	case found.approves() && objection.MatchString(prose):
		return nil, errors.New("the answer is ambiguous: it approves, and the text around it objects")
	}
	return found, nil
}

// cutObject splits text around its first JSON object, which it compacts. What only starts like an object is passed over
// up to its fault, so that no byte is parsed twice and no piece of a broken object is taken for a whole one.
func cutObject(text string) (before string, object []byte, after string) {
	at := objectStart.FindStringIndex(text)
	if at == nil {
		return text, nil, ""
	}
	start := at[0]
	var raw json.RawMessage
	err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&raw)
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		end := start + max(1, int(fault.Offset)-1)
		return text[:end], nil, text[end:]
	}
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, raw) != nil {
		return text, nil, ""
	}
	return text[:start], compact.Bytes(), text[start+len(raw):]
}

// parseAnswer is nil for an object that is not meant as an answer.
func parseAnswer(object []byte, kind thread.Kind) answer {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil {
		return nil
	}
	a := answer{}
	for name, value := range fields {
		a[fold(name)] = value
	}
	if !slices.ContainsFunc(telltales[kind], func(name string) bool { return a[name] != nil }) {
		return nil
	}
	return a
}

// fold is equal for the names that encoding/json takes for the same field.
func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// repeatsField looks at every depth of a valid object. A decoder would silently keep the last value.
func repeatsField(object []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	var open []map[string]bool
	for {
		token, err := decoder.Token()
		switch {
		case err != nil:
			return false
		case token == json.Delim('{'):
			open = append(open, map[string]bool{})
		case token == json.Delim('}'):
			open = open[:len(open)-1]
		}
		if name, ok := token.(string); ok && object[decoder.InputOffset()] == ':' {
			seen := open[len(open)-1]
			if seen[fold(name)] {
				return true
			}
			seen[fold(name)] = true
		}
	}
}

// text is a field's string, or "".
func (a answer) text(name string) string {
	var s string
	_ = json.Unmarshal(a[name], &s) // any other value is no text
	return s
}

func (a answer) approves() bool {
	return strings.EqualFold(strings.TrimSpace(a.text("verdict")), string(thread.Approve))
}

// submission is the answer without the named fields, or an error if the agent gave up.
func (a answer) submission(without ...string) ([]byte, error) {
	if flag := string(a[incompleteField]); flag != "" && flag != "false" && flag != "null" {
		return nil, fmt.Errorf("the agent gave up: %s", excerpt(a.text(reasonField)+" "+a.text(incompleteField)))
	}
	maps.DeleteFunc(a, func(name string, _ json.RawMessage) bool {
		return name == incompleteField || name == reasonField || slices.Contains(without, name)
	})
	if len(a) == 0 {
		return nil, errors.New("the answer is empty")
	}
	return json.Marshal(a)
}
