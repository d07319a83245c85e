package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/backup"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/wire"
)

type exportCmd struct {
	File string `arg:"" help:"Where to write it. An earlier file is replaced only by a whole backup."`
	remote
}

func (cmd *exportCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	stream, err := c.Export(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	summary, err := saveBackup(stream, cmd.File)
	if err != nil {
		return fmt.Errorf("no backup was written to %s: %w", cmd.File, err)
	}
	return cmd.print(out, summary, func() {
		out.line("%s Wrote %s to %s, and verified it.", green("✓"), render.Count(summary.Records, "record"), cmd.File)
	})
}

// saveBackup gives the file its name only once it is whole and on the disk. Only its owner can read it.
func saveBackup(stream io.Reader, name string) (*backup.Summary, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+".partial-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	summary, err := backup.Verify(io.TeeReader(stream, file))
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	return summary, os.Rename(file.Name(), name)
}

type importCmd struct {
	File string `arg:"" help:"A backup from conclave export."`
	app.StoreSettings
	output
}

func (cmd *importCmd) Run(ctx context.Context, out *console) error {
	target, err := cmd.LoadStore(os.Getenv)
	if err != nil {
		return err
	}
	file, err := os.Open(cmd.File)
	if err != nil {
		return err
	}
	defer file.Close()
	summary, err := target.Import(ctx, file, slog.New(slog.DiscardHandler))
	if err != nil {
		return fmt.Errorf("import %s: %w", cmd.File, err)
	}
	where := target.DataDir
	if target.RedisURL != "" {
		where = "Redis"
	}
	return cmd.print(out, summary, func() {
		out.line("%s Loaded %s, as of %s, into %s. Start the server.",
			green("✓"), render.Count(summary.Records, "record"), summary.TakenAt.Format(time.RFC3339), where)
	})
}

type pruneCmd struct {
	Before string `required:"" placeholder:"DATE" help:"Pull requests closed before this, such as 2026-01-31, and untouched since."`
	Yes    bool   `help:"Remove them. Without it they are only counted."`
	remote
}

func (cmd *pruneCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	pruned, err := c.Prune(ctx, wire.PruneRequest{Before: cmd.Before, Remove: cmd.Yes})
	if err != nil {
		return err
	}
	return cmd.print(out, pruned, func() {
		if pruned.Threads == 0 {
			out.line("No thread was closed before %s.", cmd.Before)
			return
		}
		var rows [][]any
		for _, repo := range slices.Sorted(maps.Keys(pruned.ByRepo)) {
			rows = append(rows, []any{repo, pruned.ByRepo[repo]})
		}
		out.table([]string{"REPOSITORY", "THREADS"}, rows)
		if threads := render.Count(pruned.Threads, "thread"); pruned.Removed {
			out.line("\n%s Removed %s closed before %s.", green("✓"), threads, cmd.Before)
		} else {
			out.line("\nThis would remove %s closed before %s, for good. Take a backup, then add --yes.", threads, cmd.Before)
		}
	})
}
