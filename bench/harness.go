package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// answer takes the harness's next turn of a kind, and submits.
func answer(ctx context.Context, harness *client.Client, kind thread.Kind, submission any) error {
	turn, err := take(ctx, harness, kind)
	if err == nil {
		_, err = harness.Submit(ctx, turn.ID, submission)
	}
	return err
}

func take(ctx context.Context, harness *client.Client, kind thread.Kind) (*wire.Turn, error) {
	turn, err := harness.Next(ctx, wire.NextRequest{WaitSeconds: 10, Kinds: []thread.Kind{kind}})
	if err == nil && turn == nil {
		err = errors.New("no turn was offered")
	}
	return turn, err
}

// reviewBy has each reviewer in turn submit the review that stands in its place.
func reviewBy(ctx context.Context, reviewers []*client.Client, reviews ...string) error {
	for i, review := range reviews {
		if err := answer(ctx, reviewers[i], thread.KindReview, json.RawMessage(review)); err != nil {
			return err
		}
	}
	return nil
}
