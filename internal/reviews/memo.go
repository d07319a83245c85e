package reviews

import (
	"context"

	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/store"
)

const (
	maxMemos     = 1024
	maxMemoBytes = 32 << 10
)

// memo is a thread with a live turn, as this process last stored it. The submit mostly finds it unchanged, and so needs
// no read before its commit, which checks that.
type memo struct {
	record store.Record
	texts  map[string]string // those that were loaded, by Ref
}

// remember follows a commit of the thread.
func (s *Service) remember(j *Judged) {
	if j.Turns.Live == nil {
		s.memos.Remove(j.doc.Key)
		return
	}
	m := &memo{record: j.doc.Record(), texts: map[string]string{}}
	size := len(m.record.Value)
	for _, text := range j.Texts(nil) {
		if text.Ref != "" {
			m.texts[text.Ref], size = text.Value, size+len(text.Value)
		}
	}
	if size > maxMemoBytes {
		s.memos.Remove(j.doc.Key)
		return
	}
	s.memos.Add(j.doc.Key, m)
}

// open takes a thread from a memo, or without one from the store.
func (s *Service) open(ctx context.Context, key string, m *memo) (*journal.Doc[record], error) {
	if m == nil {
		return journal.Load[record](ctx, s.Store, key)
	}
	doc, err := journal.Open[record](key, m.record)
	if err != nil {
		return nil, err
	}
	for _, text := range doc.Value.Thread.Texts(nil) {
		if text.Omitted() {
			text.Value = m.texts[text.Ref]
		}
	}
	return doc, nil
}
