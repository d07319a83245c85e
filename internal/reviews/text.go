package reviews

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// maxInline is the longest text that stays in a thread's own record, which every commit rewrites.
const maxInline = 200

func textKey(t *thread.Thread, ref string) string { return Key(t.ID()) + "/text/" + ref }

// stow moves the thread's long texts out of it, new ones into records of their own, until restore is called.
func stow(tx *Tx) (restore func(), err error) {
	long := slices.DeleteFunc(tx.Texts(nil), func(text *thread.Text) bool { return len(text.Value) <= maxInline })
	values := make([]string, len(long))
	for i, text := range long {
		if text.Ref == "" {
			sum := sha256.Sum256([]byte(text.Value))
			text.Ref, text.Size = hex.EncodeToString(sum[:16]), len(text.Value)
			if !slices.Contains(tx.was.stored[:], text.Ref) {
				if err := tx.Commit.Save(textKey(tx.Thread, text.Ref), text.Value); err != nil {
					return nil, err
				}
			}
		}
		values[i], text.Value = text.Value, ""
	}
	return func() {
		for i, text := range long {
			text.Value = values[i]
		}
	}, nil
}

// Fill loads all the long texts that are shown with a thread.
func (s *Service) Fill(ctx context.Context, t *thread.Thread) error {
	return s.FillUpTo(ctx, t, math.MaxInt)
}

// FillUpTo loads as many bytes of them as the budget allows, the most needed first. Only a prompt has the description
// and the instructions.
func (s *Service) FillUpTo(ctx context.Context, t *thread.Thread, budget int) error {
	shown := slices.DeleteFunc(byNeed(t), func(text *thread.Text) bool { return text == &t.Pull.Body || text == &t.Terms.Instructions })
	return s.fill(ctx, t, shown, budget)
}

func (s *Service) fill(ctx context.Context, t *thread.Thread, texts []*thread.Text, budget int) error {
	var wanted []*thread.Text
	var keys []string
	for _, text := range texts {
		if text.Omitted() && text.Size <= budget {
			budget -= text.Size
			wanted, keys = append(wanted, text), append(keys, textKey(t, text.Ref))
		}
	}
	if len(keys) == 0 {
		return nil
	}
	records, err := s.Store.Get(ctx, keys...)
	if err != nil {
		return fmt.Errorf("read the texts of thread %s: %w", t.ID(), err)
	}
	for i, stored := range records {
		if err := store.Decode(stored.Value, &wanted[i].Value); err != nil {
			return fmt.Errorf("read %s: %w", keys[i], err)
		}
	}
	return nil
}

func byNeed(t *thread.Thread) []*thread.Text {
	return t.Texts(func(f *thread.Finding) bool { return f.Blocks })
}

// shed unloads about that share of the loaded long texts, the least needed first, and reports whether there were any.
func shed(t *thread.Thread, share float64) bool {
	loaded := slices.DeleteFunc(byNeed(t), func(text *thread.Text) bool {
		return text.Ref == "" || text.Value == "" || text == &t.Terms.Instructions
	})
	bytes := 0.0
	for _, text := range loaded {
		bytes += share * float64(text.Size)
	}
	for _, text := range slices.Backward(loaded) {
		if bytes > 0 {
			bytes, text.Value = bytes-float64(text.Size), ""
		}
	}
	return len(loaded) > 0
}
