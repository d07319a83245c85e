package turns

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// receipt lets a submission whose answer was lost be sent again.
type receipt struct {
	Digest string          `json:"digest"`
	Answer json.RawMessage `json:"answer"`
}

func receiptKey(desk Desk, id ID) string { return desk.Key(id.Subject) + "/turn/" + id.Text }

// digest is the same for bodies that differ only in spacing and the order of their fields.
func digest(body []byte) string {
	var value any
	if wire.Decode(body, &value) == nil {
		body, _ = json.Marshal(value) // it has just been read from JSON
	}
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

// Receipt adds a submission's answer to the commit that records it, and returns the answer as JSON.
func Receipt(c *store.Commit, desk Desk, id ID, body []byte, answer wire.Submitted) (json.RawMessage, error) {
	encoded, err := wire.Encode(&answer)
	if err != nil {
		return nil, err
	}
	return encoded, c.Save(receiptKey(desk, id), &receipt{Digest: digest(body), Answer: encoded})
}

// Submit ends a turn with its result, and returns a wire.Submitted as JSON. The same submission again gets the first
// answer and writes nothing.
func (s *Service) Submit(ctx context.Context, caller *roster.Caller, turnID string, body []byte) (json.RawMessage, error) {
	id, desk, err := s.parse(caller, turnID)
	if err != nil {
		return nil, err
	}
	answer, err := desk.Submit(ctx, caller, id, body)
	if !errors.Is(err, ErrLost) {
		return answer, err
	}
	first, version, err := store.Load[receipt](ctx, s.store, receiptKey(desk, id))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the receipt of turn %s: %w", id.Text, err)
	case version == 0:
		return nil, ErrLost
	case first.Digest != digest(body):
		return nil, thread.Refuse(thread.AlreadySubmitted, "this turn has already submitted something else, which stands; wait for your next turn")
	}
	return first.Answer, nil
}
