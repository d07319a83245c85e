package backup

import (
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"

	"github.com/conclave/conclave/internal/store"
)

// Write writes the store as it is at one instant, while commits go on. After an error, what has been written
// lacks its end.
func Write(ctx context.Context, w io.Writer, s store.Store, version string) error {
	zipped, sum := gzip.NewWriter(w), sha256.New()
	lines := json.NewEncoder(io.MultiWriter(zipped, sum))
	var end closing
	err := lines.Encode(header{Kind: fileKind, Format: format, Version: version, TakenAt: s.Now()})
	if err == nil {
		err = s.Export(ctx, func(key string, value []byte) error {
			end.Records++
			return lines.Encode(line{Key: exact(key), Value: exact(value)})
		}, func(e store.Entry) error {
			end.Entries++
			return lines.Encode(line{Index: exact(e.Index), Member: exact(e.Member)})
		})
	}
	if err == nil {
		end.SHA256 = hex.EncodeToString(sum.Sum(nil))
		err = lines.Encode(line{End: &end})
	}
	if err == nil {
		err = zipped.Close()
	}
	if err != nil {
		return fmt.Errorf("export the store: %w", err)
	}
	return nil
}
