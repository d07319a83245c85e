package publish

import (
	"context"
	"errors"

	"github.com/conclave/conclave/internal/store"
)

// EndStraggle spares a test the minute for which a thread's unanswered post is awaited.
func EndStraggle(ctx context.Context, s store.Store, threadID, name string) error {
	return store.Edit(ctx, s, ledgerKey(threadID), func(l *ledger, _ *store.Commit) error {
		awaited := l.Posts[name]
		if awaited.Landing.By.IsZero() {
			return errors.New("it is not awaited")
		}
		awaited.Landing.By = s.Now()
		l.Posts[name] = awaited
		return nil
	})
}
