package api

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// submissionArgument holds a submission, whose shape depends on its turn, beside the turn's id.
const submissionArgument = "submission"

func (v variable) argument() string { return v.of + "_id" }

// tool is an operation for MCP: its arguments are the path's variables and the input's fields. The SDK is left to
// validate nothing, so that a tool takes and refuses exactly what its call does.
func (a *API) tool(op *operation) (*mcp.Tool, mcp.ToolHandler) {
	variables := variablesOf(op.path)
	tool := &mcp.Tool{
		Name: op.name, Description: op.summary, InputSchema: argumentSchema(op, variables),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: op.method == http.MethodGet, DestructiveHint: new(false)},
	}
	return tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		vars, input, err := splitArguments(op, variables, req.Params.Arguments)
		var answer []byte
		if err == nil {
			answer, err = a.perform(ctx, op, call{caller: visitOf(ctx).caller, vars: vars}, input)
		}
		switch {
		case err != nil:
			a.report(ctx, op.name, err)
			return refusedTool(err), nil
		case answer == nil:
			return textResult(cmp.Or(op.idle, "Done.")), nil
		case op.media != mediaJSON:
			return textResult(string(answer)), nil
		}
		return jsonResult(answer), nil
	}
}

func argumentSchema(op *operation, variables []variable) *jsonschema.Schema {
	schema := inputSchema(op.in)
	if op.in == reflect.TypeFor[submission]() {
		schema = &jsonschema.Schema{
			Type: "object", Properties: map[string]*jsonschema.Schema{submissionArgument: schema}, Required: []string{submissionArgument},
		}
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, v := range slices.Backward(variables) {
		schema.Properties[v.argument()] = &jsonschema.Schema{Type: "string", Description: "the id of the " + v.of}
		schema.Required = slices.Insert(schema.Required, 0, v.argument())
		schema.PropertyOrder = slices.Insert(schema.PropertyOrder, 0, v.argument())
	}
	return schema
}

func splitArguments(op *operation, variables []variable, arguments []byte) (vars map[string]string, input []byte, err error) {
	var fields map[string]json.RawMessage
	if err := wire.Decode(arguments, &fields); err != nil {
		return nil, nil, err
	}
	vars = map[string]string{}
	for _, v := range variables {
		var id string
		if json.Unmarshal(fields[v.argument()], &id) != nil || id == "" {
			return nil, nil, thread.Invalidf(v.argument(), "is required, as a string")
		}
		vars[v.name] = id
		delete(fields, v.argument())
	}
	if op.in == reflect.TypeFor[submission]() {
		input = fields[submissionArgument]
		delete(fields, submissionArgument)
		if input == nil || len(fields) > 0 {
			stray := thread.Clip(thread.Redact(cmp.Or(slices.Sorted(maps.Keys(fields))...)), thread.MaxTitle)
			return nil, nil, thread.Invalidf(submissionArgument, "must hold the whole result, with nothing such as %q beside it", cmp.Or(stray, "verdict"))
		}
	} else if input, err = wire.Encode(fields); err != nil {
		return nil, nil, err
	}
	if limit := op.bodyLimit(); int64(len(input)) > limit {
		return nil, nil, tooLarge(limit)
	}
	return vars, input, nil
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// jsonResult says it both ways, as clients differ in which they read.
func jsonResult(answer []byte) *mcp.CallToolResult {
	result := textResult(string(answer))
	result.StructuredContent = json.RawMessage(answer)
	return result
}

// toolProblem is a problem with what HTTP says in a header.
type toolProblem struct {
	wire.Problem
	RetryAfterSeconds int `json:"retry_after_seconds,omitempty"`
}

func refusedTool(err error) *mcp.CallToolResult {
	problem, retryAfter := problemOf(err)
	body, _ := wire.Encode(&toolProblem{problem, retryAfter}) // strings and numbers always encode
	result := jsonResult(body)
	result.IsError = true
	return result
}
