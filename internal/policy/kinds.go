package policy

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/conclave/conclave/thread"
)

const (
	maxItems    = 100
	maxDuration = 365 * 24 * time.Hour
)

// kind is a type of value: how editors see it, and how it is read.
type kind[T any] struct {
	schema func() *jsonschema.Schema
	read   func(value) (T, error)
}

// scalar is the kind of a single value. It is read from its text, so quoting it changes nothing.
func scalar[T any](schema jsonschema.Schema, parse func(name, text string) (T, error)) kind[T] {
	return kind[T]{schema.CloneSchemas, func(v value) (parsed T, err error) {
		if v.node.Kind != yaml.ScalarNode || isNull(v.node) {
			return parsed, v.errorf("must be a single value; quote text that holds [, { or a colon")
		}
		parsed, err = parse(v.name, strings.TrimSpace(strings.ReplaceAll(v.node.Value, noBreakSpace, " ")))
		return parsed, v.refused(err)
	}}
}

// refined is k with one more step, which may change the value or refuse it.
func refined[T, U any](k kind[T], refine func(value, T) (U, error)) kind[U] {
	return kind[U]{k.schema, func(v value) (none U, err error) {
		read, err := k.read(v)
		if err != nil {
			return none, err
		}
		return refine(v, read)
	}}
}

func pointer[T any](k kind[T]) kind[*T] {
	return refined(k, func(_ value, read T) (*T, error) { return &read, nil })
}

// list takes a lone item for a list of one.
func list[T any](item kind[T]) kind[[]T] {
	schema := func() *jsonschema.Schema {
		return &jsonschema.Schema{Type: "array", Items: item.schema(), MaxItems: new(maxItems)}
	}
	return kind[[]T]{schema, func(v value) (items []T, err error) {
		nodes := v.node.Content
		if v.node.Kind != yaml.SequenceNode {
			nodes = []*yaml.Node{v.node}
		}
		if len(nodes) > maxItems {
			return nil, v.errorf("has more than %d items", maxItems)
		}
		for i, node := range nodes {
			read, err := item.read(value{node, fmt.Sprintf("%s[%d]", v.name, i)})
			if err != nil {
				return nil, err
			}
			items = append(items, read)
		}
		return items, nil
	}}
}

func number(lowest, highest int) kind[int] {
	schema := jsonschema.Schema{Type: "integer", Minimum: new(float64(lowest)), Maximum: new(float64(highest))}
	return scalar(schema, func(name, text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < lowest || n > highest {
			return 0, thread.Invalidf(name, "must be a whole number from %d to %d", lowest, highest)
		}
		return n, nil
	})
}

func duration(shortest time.Duration) kind[time.Duration] {
	schema := jsonschema.Schema{Type: "string", Pattern: `^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`}
	return scalar(schema, func(name, text string) (time.Duration, error) {
		d, err := time.ParseDuration(strings.ToLower(text))
		if err != nil || d > maxDuration || d < time.Second && d != shortest {
			return 0, thread.Invalidf(name, "must be a duration from 1s to 8760h with its unit, such as 90s, 30m or 48h")
		}
		return d, nil
	})
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

var boolean = scalar(jsonschema.Schema{Type: "boolean"}, func(name, text string) (bool, error) {
	truth, ok := truths[strings.ToLower(text)]
	if !ok {
		return false, thread.Invalidf(name, "must be true or false")
	}
	return truth, nil
})

func oneOf(values ...string) kind[string] {
	return scalar(jsonschema.Schema{Type: "string", Enum: thread.Enum(values)}, func(name, text string) (string, error) {
		if strings.EqualFold(text, "false") {
			text = "off" // what a YAML 1.1 formatter makes of a bare off
		}
		err := thread.OneOf(name, &text, values)
		return text, err
	})
}

var severity = scalar(jsonschema.Schema{Type: "string", Enum: thread.Enum(thread.Severities)}, func(name, text string) (thread.Severity, error) {
	s := thread.Severity(text)
	err := thread.NormalizeSeverity(name, &s)
	return s, err
})

func prose(limit int, check func(name, text string, limit int) error) kind[string] {
	return scalar(jsonschema.Schema{Type: "string", MaxLength: &limit}, func(name, text string) (string, error) {
		return text, check(name, text, limit)
	})
}
