package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/conclave/conclave/thread"
)

// key is one setting of an R: the policy, or one of its rules.
type key[R any] struct {
	name     string
	required bool
	schema   func() *jsonschema.Schema
	read     func(value, *R) error
}

// field makes the key that reads a kind of value into one field of R.
func field[R, T any](name string, k kind[T], at func(*R) *T, doc string) key[R] {
	return key[R]{
		name: name,
		schema: func() *jsonschema.Schema {
			s := k.schema()
			s.Description = doc
			return s
		},
		read: func(v value, r *R) (err error) {
			*at(r), err = k.read(v)
			return err
		},
	}
}

func required[R any](k key[R]) key[R] {
	k.required = true
	return k
}

// table is the keys of one YAML mapping.
type table[R any] []key[R]

// read sets the fields that the mapping names, and returns the line of each.
func (t table[R]) read(v value, into *R) (map[string]int, error) {
	if v.node.Kind != yaml.MappingNode {
		return nil, v.errorf("must be keys with values, each written as `%s: …`", t[0].name)
	}
	seen, set := map[string]int{}, map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		name, line := strings.ToLower(strings.TrimSpace(pair[0].Value)), pair[0].Line
		i := slices.IndexFunc(t, func(k key[R]) bool { return k.name == name })
		switch {
		case name == "<<":
			return nil, fmt.Errorf("line %d: merge keys (<<) are not supported; write the keys out", line)
		case i < 0:
			name = thread.Clip(name, 60)
			return nil, fmt.Errorf("line %d: unknown key %q; the nearest valid key is %q", line, name, t.nearest(name))
		case seen[name] != 0:
			return nil, fmt.Errorf("line %d: %s is already set on line %d; keep one", line, name, seen[name])
		}
		if seen[name] = line; isNull(pair[1]) {
			continue
		}
		set[name] = line
		if err := t[i].read(value{pair[1], strings.TrimPrefix(v.name+"."+name, ".")}, into); err != nil {
			return nil, err
		}
	}
	for _, k := range t {
		if k.required && set[k.name] == 0 {
			return nil, v.errorf("needs %s", k.name)
		}
	}
	return set, nil
}

// nearest prefers a key that the name is a part of, then the fewest edits.
func (t table[R]) nearest(name string) string {
	distance := func(k key[R]) int {
		if len(name) > 2 && strings.Contains(k.name, name) {
			return 1
		}
		return levenshtein.ComputeDistance(name, k.name)
	}
	return slices.MinFunc(t, func(a, b key[R]) int { return cmp.Compare(distance(a), distance(b)) }).name
}

func (t table[R]) schema() *jsonschema.Schema {
	s := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, k := range t {
		s.Properties[k.name] = k.schema()
		s.PropertyOrder = append(s.PropertyOrder, k.name)
		if k.required {
			s.Required = append(s.Required, k.name)
		}
	}
	return s
}

// rule is the kind of a mapping with the table's keys.
func (t table[R]) rule() kind[R] {
	return kind[R]{t.schema, func(v value) (r R, err error) {
		_, err = t.read(v, &r)
		return r, err
	}}
}

// Schema describes the policy file to editors. It has the usual spelling of each value; Parse takes others too, and
// checks what a schema cannot.
func Schema() *jsonschema.Schema {
	s := policyKeys.schema()
	s.Schema, s.Title = "https://json-schema.org/draft/2020-12/schema", Path
	return s
}
