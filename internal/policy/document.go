package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/conclave/conclave/thread"
)

const noBreakSpace = "\u00a0"

// document is the root of the file's only YAML document, or nil if the file says nothing.
func document(data []byte) (*yaml.Node, error) {
	if len(data) > thread.MaxPolicyBytes {
		return nil, fmt.Errorf("the policy is larger than %d KB; shorten it", thread.MaxPolicyBytes>>10)
	}
	isUTF16 := bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
	if !isUTF16 && (!utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0) {
		return nil, errors.New("the policy is not UTF-8 text; save it as UTF-8")
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, data)
		case isNull(doc.Content[0]):
			continue
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here; a policy is one document", doc.Line)
		}
		root = doc.Content[0]
		budget := 2 * thread.MaxPolicyBytes
		if err := expand(root, &budget); err != nil {
			return nil, err
		}
	}
}

// syntaxError adds the likely cause, which the parser's words seldom name.
func syntaxError(err error, data []byte) error {
	hint := "indent with spaces, not tabs, and quote values that hold *, [, { or @"
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")):
		hint = "remove the Markdown fence (```) around it"
	case bytes.Contains(data, []byte(noBreakSpace)):
		hint = "it has no-break spaces, as text copied from a web page does; retype them as ordinary spaces"
	}
	return fmt.Errorf("%s; this is not valid YAML: %s", thread.Clip(strings.TrimPrefix(err.Error(), "yaml: "), 200), hint)
}

// expand replaces each alias by what it names, within a budget of nodes and bytes that also ends a cycle.
func expand(n *yaml.Node, budget *int) error {
	if *budget -= 1 + len(n.Value); *budget < 0 {
		return fmt.Errorf("line %d: aliases make the policy too large; write the values out", n.Line)
	}
	if strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!") {
		return fmt.Errorf("line %d: YAML reads a value that starts with ! as a tag; quote it", n.Line)
	}
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
		if err := expand(n.Content[i], budget); err != nil {
			return err
		}
	}
	return nil
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// value is a node together with the name that messages call it by.
type value struct {
	node *yaml.Node
	name string
}

// errorf continues the value's name.
func (v value) errorf(format string, args ...any) error {
	name := v.name
	if name == "" {
		name = "the policy"
	}
	return fmt.Errorf("line %d: %s %s", v.node.Line, name, fmt.Sprintf(format, args...))
}

// refused puts the line before what one of package thread's checks said of the value.
func (v value) refused(err error) error {
	if refusal, ok := errors.AsType[*thread.Refusal](err); ok {
		return fmt.Errorf("line %d: %s", v.node.Line, refusal.Detail)
	}
	return err
}
