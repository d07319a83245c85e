package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
)

// Limits stop a harness claiming for the rest of the day, in UTC. Zero is no limit.
type Limits struct {
	Turns int
	USD   float64
}

// reached words the limit that the spending has reached, or is "".
func (l Limits) reached(s spending) string {
	switch {
	case l.Turns > 0 && s.Turns >= l.Turns:
		return fmt.Sprintf("today's limit on turns (%d) is reached", l.Turns)
	case l.USD > 0 && s.USD >= l.USD:
		return fmt.Sprintf("today's limit of $%.2f is reached, with $%.2f spent", l.USD, s.USD)
	}
	return ""
}

// awaitAllowance returns once the day's limits allow another turn. With Once it does not wait.
func (r *Runner) awaitAllowance(ctx context.Context) error {
	for told := false; ; told = true {
		today, err := r.ledger.add(r.now(), 0, 0)
		reached := r.Daily.reached(today)
		switch {
		case err != nil || reached == "":
			return err
		case r.Once:
			return errors.New(reached + "; it starts again at 00:00 UTC")
		case !told:
			r.report(Progress{Step: Waiting, Detail: reached + "; no more turns until 00:00 UTC"})
		}
		if err := client.Sleep(ctx, time.Minute); err != nil { // short naps, since a laptop's timers stop with it
			return err
		}
	}
}

// charge counts a turn as it starts, so that a crash cannot give it back. A turn that cannot be counted is released.
func (r *Runner) charge(ctx context.Context, turn *wire.Turn) error {
	_, err := r.ledger.add(r.now(), 1, 0)
	if err != nil {
		r.release(ctx, turn, err)
	}
	return err
}

type spending struct {
	Day   string  `json:"day"`
	Turns int     `json:"turns"`
	USD   float64 `json:"usd"`
}

// ledger is a harness's spending on one server, in a file that its processes share.
type ledger struct{ file string }

func openLedger(cache, server, slug string) *ledger {
	sum := sha256.Sum256([]byte(server + "\x00" + slug))
	return &ledger{filepath.Join(cache, "spending", fmt.Sprintf("%x.json", sum[:8]))}
}

// add records spending and returns the day's total.
func (l *ledger) add(now time.Time, turns int, usd float64) (spending, error) {
	lock := flock.New(l.file + ".lock")
	if err := cmp.Or(os.MkdirAll(filepath.Dir(l.file), 0o700), lock.Lock()); err != nil {
		return spending{}, fmt.Errorf("open the record of today's spending: %w", err)
	}
	defer lock.Close()
	var s spending
	content, err := os.ReadFile(l.file)
	if err == nil {
		err = json.Unmarshal(content, &s)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, fmt.Errorf("read today's spending; delete %s to start from nothing: %w", l.file, err)
	}
	if day := now.UTC().Format(time.DateOnly); s.Day != day {
		s = spending{Day: day}
	}
	if turns == 0 && usd == 0 {
		return s, nil
	}
	s.Turns, s.USD = s.Turns+turns, s.USD+usd
	if content, err = json.Marshal(s); err == nil {
		err = os.WriteFile(l.file+".new", content, 0o600)
	}
	if err == nil {
		err = os.Rename(l.file+".new", l.file)
	}
	if err != nil {
		return s, fmt.Errorf("record today's spending: %w", err)
	}
	return s, nil
}
