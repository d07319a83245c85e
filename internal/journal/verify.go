package journal

import (
	"context"
	"fmt"
	"slices"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
)

const (
	verifyBatch = 100
	maxBroken   = 100
)

// Verify checks every chain, and names the first broken link of each that has one.
func Verify(ctx context.Context, s store.Store) (*wire.Audit, error) {
	audit := &wire.Audit{Broken: []wire.BrokenLink{}}
	for key, err := range store.Members(ctx, s, store.Range{Index: Chains}) {
		if err != nil {
			return nil, fmt.Errorf("list the chains: %w", err)
		}
		seq, problem, err := verify(ctx, s, key)
		if problem != "" {
			var listed []string
			if listed, err = s.Range(ctx, store.Range{Index: Chains, Before: key + "\x00", Reverse: true, Limit: 1}); err == nil && !slices.Contains(listed, key) {
				continue // it has been pruned meanwhile
			}
		}
		if err != nil {
			return nil, fmt.Errorf("verify %s: %w", key, err)
		}
		audit.Chains++
		audit.Events += seq
		if problem != "" && len(audit.Broken) < maxBroken {
			audit.Broken = append(audit.Broken, wire.BrokenLink{Chain: key, Seq: seq, Problem: problem})
		}
	}
	return audit, nil
}

// verify returns the last link that it looked at, and what is wrong with it.
func verify(ctx context.Context, s store.Store, chain string) (int, string, error) {
	record, err := s.Refresh(ctx, chain, 0)
	if err != nil {
		return 0, "", err
	}
	var doc Doc[struct{}]
	if store.Decode(record.Value, &doc) != nil {
		return 0, "the record that the chain belongs to is missing or unreadable", nil //nolint:nilerr // a finding, not a failure
	}
	var at Head
	for at.Seq < doc.Head.Seq {
		records, err := readLinks(ctx, s, chain, at.Seq, min(at.Seq+verifyBatch, doc.Head.Seq))
		if err != nil {
			return 0, "", err
		}
		for _, record := range records {
			if problem := at.follow(chain, record); problem != "" {
				return at.Seq, problem, nil
			}
		}
	}
	if at != doc.Head {
		return at.Seq, "the record names another last event", nil
	}
	return at.Seq, "", nil
}

func (h *Head) follow(chain string, record store.Record) (problem string) {
	h.Seq++
	var next link
	switch {
	case store.Decode(record.Value, &next) != nil:
		return "the event is missing or unreadable"
	case next.Prev != h.Hash:
		return "the event does not follow the one before it"
	case next.Hash != hash(chain, h.Seq, next.Prev, next.Event):
		return "the event does not match its hash"
	}
	h.Hash = next.Hash
	return ""
}
