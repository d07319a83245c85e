package agent

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// The fields by which an agent gives up. They never reach the server.
const (
	incompleteField = "incomplete"
	reasonField     = "incomplete_reason"
)

// notAsked are the fields of a submission that are not a model's to give.
var notAsked = []string{"usage", "verdict_url", "files"}

// answerSchema describes what a model answers to a kind of turn.
func answerSchema(kind thread.Kind) (*jsonschema.Schema, error) {
	submission, ok := wire.SubmissionTypes[kind]
	if !ok {
		return nil, fmt.Errorf("this version cannot do a %q turn", kind)
	}
	schema := wire.Schema(submission)
	unasked := func(name string) bool { return slices.Contains(notAsked, name) }
	maps.DeleteFunc(schema.Properties, func(name string, _ *jsonschema.Schema) bool { return unasked(name) })
	schema.Required = slices.DeleteFunc(schema.Required, unasked)
	schema.PropertyOrder = append(slices.DeleteFunc(schema.PropertyOrder, unasked), incompleteField, reasonField)
	switch kind { // optional for a harness, but not for a model to leave out
	case thread.KindFix:
		schema.Required = append(schema.Required, "note")
	case thread.KindValidate:
		schema.Required = append(schema.Required, "security")
	}
	schema.Properties[incompleteField] = &jsonschema.Schema{Type: "boolean", Description: "true only if you " + givingUp[kind]}
	schema.Properties[reasonField] = &jsonschema.Schema{Type: "string", Description: "if incomplete: what you could not do, and why"}
	return schema, nil
}

// Strict is a schema in the form that OpenAI enforces: every property is required, and an optional one may be null.
func Strict(schema *jsonschema.Schema) *jsonschema.Schema {
	strict := schema.CloneSchemas()
	requireAll(strict)
	return strict
}

func requireAll(s *jsonschema.Schema) {
	if s.Items != nil {
		requireAll(s.Items)
	}
	for name, property := range s.Properties {
		requireAll(property)
		setNullable(property, !slices.Contains(s.Required, name))
	}
	s.Required = slices.Sorted(maps.Keys(s.Properties))
}

func setNullable(s *jsonschema.Schema, nullable bool) {
	for _, name := range s.Types {
		if name != "null" {
			s.Type = name
		}
	}
	s.Types = nil
	if !nullable {
		return
	}
	s.Type, s.Types = "", []string{s.Type, "null"}
	if s.Enum != nil {
		s.Enum = append(slices.Clip(s.Enum), nil)
	}
}
