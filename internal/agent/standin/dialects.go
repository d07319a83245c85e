package standin

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// raw is JSON that fill puts in as it is.
type raw = json.RawMessage

// fill puts values, as JSON, in place of a template's %s.
func fill(template string, values ...any) string {
	encoded := make([]any, len(values))
	for i, v := range values {
		data, err := json.Marshal(v)
		if err != nil {
			panic(err) // a mistake in the test's script
		}
		encoded[i] = data
	}
	return fmt.Sprintf(template, encoded...)
}

func send(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, body)
}

// stream sends server-sent events, each named after its type if it has one.
func stream(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range events {
		var event struct{ Type string }
		if json.Unmarshal([]byte(data), &event) == nil && event.Type != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

// ending picks an API's word for why the reply ends.
func (r Reply) ending(done, called, cutShort string) string {
	if r.CutShort {
		return cutShort
	}
	if r.Tool != "" {
		return called
	}
	return done
}

func anthropicMessage(w http.ResponseWriter, req Request, r Reply) {
	const message = `{"id":%s,"type":"message","role":"assistant","model":%s,"content":%s,"stop_reason":%s,"usage":{"input_tokens":%s,"output_tokens":%s}}`
	block := func(text string, input any) raw {
		if r.Tool == "" {
			return raw(fill(`{"type":"text","text":%s}`, text))
		}
		return raw(fill(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, req.nextID("toolu"), r.Tool, input))
	}
	stop := r.ending("end_turn", "tool_use", "max_tokens")
	if !req.stream {
		send(w, fill(message, req.nextID("msg"), req.Model, []raw{block(r.Text, r.Input)}, stop, InputTokens, OutputTokens))
		return
	}
	delta := fill(`{"type":"text_delta","text":%s}`, r.Text)
	if r.Tool != "" {
		delta = fill(`{"type":"input_json_delta","partial_json":%s}`, fill("%s", r.Input))
	}
	stream(w,
		fill(`{"type":"message_start","message":%s}`, raw(fill(message, req.nextID("msg"), req.Model, []raw{}, nil, InputTokens, 0))),
		fill(`{"type":"content_block_start","index":0,"content_block":%s}`, block("", raw("{}"))),
		fill(`{"type":"content_block_delta","index":0,"delta":%s}`, raw(delta)),
		`{"type":"content_block_stop","index":0}`,
		fill(`{"type":"message_delta","delta":{"stop_reason":%s},"usage":{"output_tokens":%s}}`, stop, OutputTokens),
		`{"type":"message_stop"}`)
}

func openaiChat(w http.ResponseWriter, req Request, r Reply) {
	message := fill(`{"role":"assistant","content":%s}`, r.Text)
	if r.Tool != "" {
		message = fill(`{"role":"assistant","content":null,"tool_calls":[{"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}]}`,
			req.nextID("call"), r.Tool, fill("%s", r.Input))
	}
	send(w, fill(`{"id":%s,"object":"chat.completion","model":%s,"choices":[{"index":0,"message":%s,"finish_reason":%s}],"usage":{"prompt_tokens":%s,"completion_tokens":%s}}`,
		req.nextID("chat"), req.Model, raw(message), r.ending("stop", "tool_calls", "length"), InputTokens, OutputTokens))
}

func openaiResponse(w http.ResponseWriter, req Request, r Reply) {
	item := fill(`{"type":"message","id":%s,"role":"assistant","content":[{"type":"output_text","text":%s}]}`, req.nextID("msg"), r.Text)
	if r.Tool != "" {
		item = fill(`{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`, req.nextID("call"), r.Tool, fill("%s", r.Input))
	}
	stream(w,
		fill(`{"type":"response.created","response":{"id":%s}}`, req.nextID("resp")),
		fill(`{"type":"response.output_item.done","item":%s}`, raw(item)),
		fill(`{"type":%s,"response":{"id":%s,"usage":{"input_tokens":%s,"output_tokens":%s,"total_tokens":%s}}}`,
			r.ending("response.completed", "response.completed", "response.incomplete"), req.nextID("resp"), InputTokens, OutputTokens, InputTokens+OutputTokens))
}

func geminiContent(w http.ResponseWriter, req Request, r Reply) {
	part := fill(`{"text":%s}`, r.Text)
	if r.Tool != "" {
		part = fill(`{"functionCall":{"name":%s,"args":%s}}`, r.Tool, r.Input)
	}
	content := fill(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":%s}],"usageMetadata":{"promptTokenCount":%s,"candidatesTokenCount":%s}}`,
		raw(part), r.ending("STOP", "STOP", "MAX_TOKENS"), InputTokens, OutputTokens)
	if req.stream {
		stream(w, content)
	} else {
		send(w, content)
	}
}
