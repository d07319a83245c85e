package wire

import (
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/thread"
)

// Schema describes one of the API's types. It panics on a type that JSON cannot hold, which a test would meet.
func Schema(t reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[thread.Severity](): {Type: "string", Enum: thread.Enum(thread.Severities)},
		reflect.TypeFor[thread.Stance]():   {Type: "string", Enum: thread.Enum(thread.Stances)},
		reflect.TypeFor[thread.Verdict]():  {Type: "string", Enum: thread.Enum(thread.Verdicts)},
		reflect.TypeFor[thread.Choice]():   {Type: "string", Enum: thread.Enum(thread.Choices)},
		reflect.TypeFor[thread.Kind]():     {Type: "string", Enum: thread.Enum(thread.Kinds)},
		reflect.TypeFor[thread.Role]():     {Type: "string", Enum: thread.Enum(thread.Roles)},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
	}})
	if err != nil {
		panic(fmt.Sprintf("describe %s: %v", t, err))
	}
	return schema
}

// SubmissionTypes is what each kind of turn submits.
var SubmissionTypes = map[thread.Kind]reflect.Type{
	thread.KindReview:   reflect.TypeFor[thread.Submission](),
	thread.KindHunt:     reflect.TypeFor[thread.HuntSubmission](),
	thread.KindValidate: reflect.TypeFor[thread.Validation](),
	thread.KindFix:      reflect.TypeFor[thread.FixSubmission](),
}

// SubmissionSchema is the JSON Schema of what a kind of turn submits. The caller must not change it.
func SubmissionSchema(kind thread.Kind) json.RawMessage { return submissionSchemas()[kind] }

var submissionSchemas = sync.OnceValue(func() map[thread.Kind]json.RawMessage {
	schemas := map[thread.Kind]json.RawMessage{}
	for kind, t := range SubmissionTypes {
		schemas[kind], _ = json.Marshal(Schema(t)) // a generated schema always marshals
	}
	return schemas
})
