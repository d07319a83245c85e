package api

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// query is the parameters that an operation takes, by name.
type query map[string]*jsonschema.Schema

func queryOf(op *operation) query {
	if op.method != http.MethodGet {
		return nil
	}
	return wire.Schema(op.in).Properties
}

// asJSON turns a query string into the operation's input. An unknown name is refused, so that a misspelt filter
// cannot pass for no filter. An empty value is an absent one.
func (q query) asJSON(raw string) ([]byte, error) {
	if raw == "" {
		return nil, nil
	}
	values, err := url.ParseQuery(raw)
	if err != nil {
		return nil, thread.Invalidf("the query", "must be name=value pairs, percent-encoded and joined by &")
	}
	fields := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch given := values[name]; {
		case q[name] == nil:
			known := slices.Sorted(maps.Keys(q))
			if known == nil {
				known = []string{"none"}
			}
			shown := strconv.Quote(thread.Clip(thread.Redact(name), thread.MaxTitle))
			return nil, thread.Invalidf(shown, "is not a query parameter of this call, which takes %s", strings.Join(known, ", "))
		case len(given) > 1:
			return nil, thread.Invalidf(name, "must be given only once")
		case given[0] != "":
			fields[name] = typed(q[name], given[0])
		}
	}
	return json.Marshal(fields)
}

// typed leaves as text what is not of its parameter's type, for the decoder to refuse by name.
func typed(parameter *jsonschema.Schema, text string) json.RawMessage {
	switch parameter.Type {
	case "integer":
		if n, err := strconv.Atoi(text); err == nil {
			return json.RawMessage(strconv.Itoa(n))
		}
	case "boolean":
		if b, err := strconv.ParseBool(strings.ToLower(text)); err == nil {
			return json.RawMessage(strconv.FormatBool(b))
		}
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
