package scoreboard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

const sheetsAtOnce = 500

// Board is the last days of some repositories.
type Board struct {
	Days     []time.Time // oldest first, up to today
	Families []Family    // by name
}

// Family is one family's line.
type Family struct {
	Name string
	Tally
	Daily []Tally // in the order of Days
}

// Read sums that many days over the repositories that a grant covers.
func (s *Service) Read(ctx context.Context, grant *thread.Grant, days int) (*Board, error) {
	scope, err := s.Repos.Scope(ctx, grant, "")
	if err != nil {
		return nil, err
	}
	if scope.All {
		scope.IDs = []int64{0}
	}
	board, today := &Board{}, s.Store.Now().Truncate(24*time.Hour)
	var keys []string
	for i := range days {
		day := today.AddDate(0, 0, i+1-days)
		board.Days = append(board.Days, day)
		if i == 0 || day.Day() == 1 {
			for _, id := range scope.IDs {
				keys = append(keys, monthKey(id, dayOf(day)))
			}
		}
	}
	sums, err := s.sum(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("read the scoreboard: %w", err)
	}
	families := map[string]Family{}
	for i, day := range board.Days {
		for name, tally := range sums[dayOf(day)] {
			family, ok := families[name]
			if !ok {
				family = Family{Name: name, Daily: make([]Tally, days)}
			}
			family.add(tally, 1)
			family.Daily[i] = tally
			families[name] = family
		}
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		board.Families = append(board.Families, families[name])
	}
	return board, nil
}

func (s *Service) sum(ctx context.Context, keys []string) (sheet, error) {
	sums := sheet{}
	for some := range slices.Chunk(keys, sheetsAtOnce) {
		records, err := s.Store.Get(ctx, some...)
		if err != nil {
			return nil, err
		}
		for _, record := range slices.DeleteFunc(records, func(r store.Record) bool { return r.Version == 0 }) {
			var month sheet
			if err := store.Decode(record.Value, &month); err != nil {
				return nil, err
			}
			sums.merge(month, 1)
		}
	}
	return sums, nil
}

// Until is the family's work from the board's first day to the end of each of its days.
func (f *Family) Until() []Tally {
	sums := slices.Clone(f.Daily)
	for i := 1; i < len(sums); i++ {
		sums[i].add(sums[i-1], 1)
	}
	return sums
}
