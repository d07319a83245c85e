package api

import (
	"reflect"
	"regexp"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func inputSchema(t reflect.Type) *jsonschema.Schema {
	if t != reflect.TypeFor[submission]() {
		return wire.Schema(t)
	}
	schema := &jsonschema.Schema{Description: "the result, in the shape for the turn's kind"}
	for _, kind := range thread.Kinds {
		shape := wire.Schema(wire.SubmissionTypes[kind])
		shape.Title = string(kind)
		schema.AnyOf = append(schema.AnyOf, shape)
	}
	return schema
}

// answerSchema leaves objects open, since a later release may add fields to an answer.
func answerSchema(t reflect.Type) *jsonschema.Schema { return opened(wire.Schema(t)) }

func opened(schema *jsonschema.Schema) *jsonschema.Schema {
	if schema.Items != nil {
		opened(schema.Items)
	}
	for _, property := range schema.Properties {
		schema.AdditionalProperties = nil
		opened(property)
	}
	return schema
}

// variable is a part of a path, as in /threads/{id}.
type variable struct {
	name string // id
	of   string // thread
}

var variablePattern = regexp.MustCompile(`/(\w+?)s?/\{(\w+)\}`)

func variablesOf(path string) []variable {
	var variables []variable
	for _, match := range variablePattern.FindAllStringSubmatch(path, -1) {
		variables = append(variables, variable{name: match[2], of: match[1]})
	}
	return variables
}
