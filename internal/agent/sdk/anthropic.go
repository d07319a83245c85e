package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/thread"
)

const maxReplyTokens = 16_000

// Anthropic calls the Messages API, with the key in ANTHROPIC_API_KEY.
func Anthropic(o agent.Options) (agent.Agent, error) {
	o.Model = cmp.Or(o.Model, anthropic.ModelClaudeSonnet5_5)
	baseURL, key, err := endpoint("anthropic", "ANTHROPIC", o)
	if err != nil {
		return nil, err
	}
	options := []option.RequestOption{
		option.WithEnvironmentProduction(), option.WithAPIKey(key), option.WithRequestTimeout(requestTimeout), option.WithMiddleware(bounded),
	}
	if baseURL != "" {
		options = append(options, option.WithBaseURL(baseURL))
	}
	service := anthropic.NewMessageService(options...)
	return newAgent("anthropic", o, func(tools []toolSpec) chat {
		c := &anthropicChat{service: &service, params: anthropic.MessageNewParams{
			Model: o.Model, MaxTokens: maxReplyTokens, CacheControl: anthropic.NewCacheControlEphemeralParam(),
		}}
		for _, t := range tools {
			c.params.Tools = append(c.params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
				Name: t.name, Description: anthropic.String(t.description),
				InputSchema: anthropic.ToolInputSchemaParam{Properties: t.input.Properties, Required: t.input.Required},
			}})
		}
		return c
	}), nil
}

type anthropicChat struct {
	service *anthropic.MessageService
	params  anthropic.MessageNewParams
}

func (c *anthropicChat) send(ctx context.Context, results []callResult, text string) (reply, error) {
	var blocks []anthropic.ContentBlockParamUnion
	for _, r := range results {
		blocks = append(blocks, anthropic.NewToolResultBlock(r.id, r.text, r.failed))
	}
	if text != "" {
		blocks = append(blocks, anthropic.NewTextBlock(text))
	}
	c.params.Messages = append(c.params.Messages, anthropic.NewUserMessage(blocks...))
	message, err := c.service.New(ctx, c.params)
	if refusal, ok := errors.AsType[*anthropic.Error](err); ok {
		return reply{}, agent.ProviderError(refusal.StatusCode, refusal.RawJSON(), retryAfter(refusal.Response))
	}
	if err != nil {
		return reply{}, fmt.Errorf("call the model: %w", err)
	}
	if message == nil {
		return reply{}, errors.New("the model's API gave no message")
	}
	c.params.Messages = append(c.params.Messages, message.ToParam())

	u := message.Usage
	r := reply{usage: thread.Usage{Model: message.Model, InputTokens: u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens, OutputTokens: u.OutputTokens}}
	if stop := message.StopReason; stop != anthropic.StopReasonEndTurn && stop != anthropic.StopReasonToolUse {
		r.cutShort = "stop_reason " + string(stop)
	}
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			r.text += block.Text
		case "tool_use":
			r.calls = append(r.calls, call{id: block.ID, name: block.Name, input: string(block.Input)})
		}
	}
	return r, nil
}
