package standin

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// Request is what a model was sent, whichever API carried it.
type Request struct {
	Model   string
	Key     string
	Body    string   // the JSON as it came
	Tools   []string // the names on offer
	Results []string // the JSON of each tool result so far

	stream bool
}

// The fields that the four APIs use for tools and their results.
type (
	toolOffer struct {
		Name                 string
		Function             struct{ Name string }
		FunctionDeclarations []struct{ Name string }
	}
	entry struct {
		Role, Type       string
		Content, Output  json.RawMessage
		Parts            []entry
		FunctionResponse json.RawMessage
	}
)

func parse(r *http.Request, body []byte) (Request, error) {
	var sent struct {
		Model                     string
		Stream                    bool
		Tools                     []toolOffer
		Messages, Input, Contents []entry
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	pathModel, _, _ := strings.Cut(r.PathValue("call"), ":")
	request := Request{
		Model: cmp.Or(sent.Model, pathModel), Body: string(body), stream: sent.Stream || r.FormValue("alt") == "sse",
		Key:     cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")),
		Results: results(append(append(sent.Messages, sent.Input...), sent.Contents...)),
	}
	for _, tool := range sent.Tools {
		if name := cmp.Or(tool.Name, tool.Function.Name); name != "" {
			request.Tools = append(request.Tools, name)
		}
		for _, declared := range tool.FunctionDeclarations {
			request.Tools = append(request.Tools, declared.Name)
		}
	}
	return request, nil
}

func results(entries []entry) (found []string) {
	for _, e := range entries {
		switch {
		case e.Role == "tool" || e.Type == "tool_result":
			found = append(found, string(e.Content))
		case strings.HasSuffix(e.Type, "_call_output"):
			found = append(found, string(e.Output))
		case e.FunctionResponse != nil:
			found = append(found, string(e.FunctionResponse))
		default:
			var blocks []entry
			_ = json.Unmarshal(e.Content, &blocks) // plain text holds no result
			found = append(found, results(append(blocks, e.Parts...))...)
		}
	}
	return found
}

// nextID names a reply, or its call, uniquely within a conversation.
func (r Request) nextID(prefix string) string { return prefix + "_" + strconv.Itoa(len(r.Body)) }
