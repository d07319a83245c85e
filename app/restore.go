package app

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/conclave/conclave/internal/backup"
	"github.com/conclave/conclave/internal/publish"
)

// Import loads a backup into the store, which must be empty. The first server to run on it compares every check with
// GitHub's.
func (c StoreConfig) Import(ctx context.Context, file io.ReadSeeker, log *slog.Logger) (*backup.Summary, error) {
	s, err := c.Open(ctx, log)
	if err != nil {
		return nil, err
	}
	summary, err := backup.Read(ctx, file, s, publish.DoubtAll(s.Now()))
	return summary, errors.Join(err, s.Close())
}
