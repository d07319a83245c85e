package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"

	"github.com/conclave/conclave/thread"
)

// Decode reads a request's JSON into v, or refuses it as invalid, naming the field. An empty body is an empty
// object. An unknown or repeated field is refused, so that lost "findings" cannot become a clean approval.
func Decode(body []byte, v any) error {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if len(body) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(v)
	if err == nil && decoder.InputOffset() < int64(len(body)) {
		return thread.Invalidf("the body", "has text after its JSON object; send one object")
	}
	if err != nil {
		return explain(err)
	}
	return checkNoRepeats(body)
}

func explain(err error) error {
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return thread.Invalidf(thread.Clip(thread.Redact(name), thread.MaxTitle), "is not a field of this request; check its spelling")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := wrong.Field
		if field == "" {
			field = "the body"
		}
		return thread.Invalidf(field, "must be %s", describe(wrong.Type))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return thread.Invalidf("the body", "is JSON that stops short; send all of it")
	}
	return thread.Invalidf("the body", "is not valid JSON: %v", err)
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Float64:
		return "a number"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "a whole number"
	}
	return "an object"
}
