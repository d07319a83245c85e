package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/thread"
)

// OpenAI calls Chat Completions, which local servers also speak, with the key in OPENAI_API_KEY.
func OpenAI(o agent.Options) (agent.Agent, error) {
	o.Model = cmp.Or(o.Model, openai.ChatModelGPT6_2Sol)
	baseURL, key, err := endpoint("openai", "OPENAI", o)
	if err != nil {
		return nil, err
	}
	options := []option.RequestOption{
		option.WithEnvironmentProduction(), option.WithAPIKey(key), option.WithRequestTimeout(requestTimeout), option.WithMiddleware(bounded),
	}
	if baseURL != "" {
		options = append(options, option.WithBaseURL(baseURL))
	}
	service := openai.NewChatCompletionService(options...)
	return newAgent("openai", o, func(tools []toolSpec) chat {
		c := &openaiChat{service: &service, params: openai.ChatCompletionNewParams{Model: o.Model}}
		for _, t := range tools {
			input := agent.Strict(t.input)
			c.params.Tools = append(c.params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
				Name: t.name, Description: openai.String(t.description), Strict: openai.Bool(true),
				Parameters: openai.FunctionParameters{"type": "object", "properties": input.Properties, "required": input.Required, "additionalProperties": false},
			}))
		}
		return c
	}), nil
}

type openaiChat struct {
	service *openai.ChatCompletionService
	params  openai.ChatCompletionNewParams
}

func (c *openaiChat) send(ctx context.Context, results []callResult, text string) (reply, error) {
	for _, r := range results {
		c.params.Messages = append(c.params.Messages, openai.ToolMessage(r.text, r.id))
	}
	if text != "" {
		c.params.Messages = append(c.params.Messages, openai.UserMessage(text))
	}
	completion, err := c.service.New(ctx, c.params)
	if refusal, ok := errors.AsType[*openai.Error](err); ok {
		return reply{}, agent.ProviderError(refusal.StatusCode, refusal.Code+" "+refusal.Message, retryAfter(refusal.Response))
	}
	if err != nil {
		return reply{}, fmt.Errorf("call the model: %w", err)
	}
	if completion == nil || len(completion.Choices) == 0 {
		return reply{}, errors.New("the model's API gave no message")
	}
	choice, u := completion.Choices[0], completion.Usage
	c.params.Messages = append(c.params.Messages, choice.Message.ToParam())

	r := reply{text: choice.Message.Content, cutShort: choice.Message.Refusal}
	r.usage = thread.Usage{Model: completion.Model, InputTokens: u.PromptTokens, OutputTokens: u.CompletionTokens}
	if finish := choice.FinishReason; finish != "stop" && finish != "tool_calls" {
		r.cutShort = "finish_reason " + finish
	}
	for _, t := range choice.Message.ToolCalls {
		r.calls = append(r.calls, call{id: t.ID, name: t.Function.Name, input: t.Function.Arguments})
	}
	return r, nil
}
