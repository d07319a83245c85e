package backup_test

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"testing"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/backup"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

var quiet = slog.New(slog.DiscardHandler)

func download(t *testing.T, b *testbed.Bed) []byte {
	stream, err := b.Admin.Export(t.Context())
	simtest.OK(t, err)
	defer stream.Close()
	file, err := io.ReadAll(stream)
	simtest.OK(t, err)
	return file
}

func restore(t *testing.T, b *testbed.Bed, file []byte) {
	_, err := b.Config().Store.Import(t.Context(), bytes.NewReader(file), quiet)
	simtest.OK(t, err)
	b.Restart()
}

func audited(t *testing.T, b *testbed.Bed) *wire.Audit {
	audit, err := b.Admin.Audit(t.Context())
	if err != nil || len(audit.Broken) > 0 {
		t.Fatalf("the audit: %+v, %v", audit, err)
	}
	return audit
}

func TestAfterARestoreEveryCheckEndsRight(t *testing.T) {
	t.Parallel()
	ctx, moved := t.Context(), false
	b := testbed.Start(t, testbed.Options{Redis: true, Policy: "quorum: 1", Tune: func(s *app.Settings) {
		if s.PublicURL = "https://conclave.example.com"; !moved {
			s.RedisURL = ""
		}
	}})
	reviewer := b.Reviewer("a")
	green := b.Open()
	reviewer.Review(testbed.Approve())
	waiting, held, pushed := b.Open(), b.Open(), b.Open()
	simtest.WaitCheck(t, green, "success")
	b.Settle()
	turn, err := reviewer.Claim(ctx, testbed.ThreadID(held), wire.ClaimRequest{LeaseSeconds: 3})
	simtest.OK(t, err)
	file := download(t, b)

	// GitHub goes on to show what the backup does not know.
	_, err = b.Admin.Restart(ctx, testbed.ThreadID(green), wire.RulingRequest{HeadSHA: green.Head(), Reason: "Again."})
	simtest.OK(t, err)
	_, err = b.Admin.Override(ctx, testbed.ThreadID(waiting), wire.RulingRequest{HeadSHA: waiting.Head(), Reason: "Urgent."})
	simtest.OK(t, err)
	simtest.Push(t, pushed, "more.go", "package shop\n")
	later := b.Open()
	simtest.WaitCheck(t, green, "in_progress")
	simtest.WaitCheck(t, waiting, "success")
	b.Settle()
	b.Stop()

	moved = true
	restore(t, b, file)
	reviewer = reviewer.At(b.URL)
	simtest.WaitCheck(t, green, "success")
	simtest.WaitCheck(t, waiting, "in_progress")
	if _, err := reviewer.Submit(ctx, turn.ID, testbed.Approve()); thread.CodeOf(err) != thread.TurnLost {
		t.Errorf("a turn from before the backup submitted: %v", err)
	}
	b.Wait(pushed, "open/waiting")
	for range 4 {
		reviewer.Review(testbed.Approve())
	}
	for _, pull := range b.Repo.Pulls() {
		simtest.WaitCheck(t, pull, "success")
	}
	b.Wait(later, "resolved/consensus")
	audited(t, b)
}

func TestNoServerStartsOnHalfABackup(t *testing.T) {
	t.Parallel()
	b := testbed.Prepare(t, testbed.Options{})
	s, err := b.Config().Store.Open(t.Context(), quiet)
	simtest.OK(t, err)
	failure := load(t, exported(t, filled(t)), &failing{s, 2})
	simtest.OK(t, s.Close())
	if _, err := app.New(t.Context(), b.Config(), "test", quiet); failure == nil || !errors.Is(err, backup.ErrInterrupted) {
		t.Errorf("the import gave %v, and the start %v", failure, err)
	}
}
