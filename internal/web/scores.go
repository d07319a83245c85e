package web

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/conclave/conclave/internal/scoreboard"
)

var periods = []int{7, 30, 90}

const (
	defaultPeriod = 30
	lineStyles    = 6 // as many as the style sheet has
)

type scoresView struct {
	Periods  []link
	Families []familyRow
	Plots    []plot
}

type familyRow struct {
	*scoreboard.Family
	Style  int
	HeldUp string
	Bar    []segment
}

// segment is one outcome's part of a bar, in percent.
type segment struct {
	Tone        string
	From, Width float64
}

func (c *Console) scoresOf(v *visit) (*scoresView, error) {
	days, _ := strconv.Atoi(v.field("days")) // anything else is the default
	if !slices.Contains(periods, days) {
		days = defaultPeriod
	}
	board, err := c.scores.Read(v.Context(), &v.viewer.Grant, days)
	if err != nil {
		return nil, err
	}
	view := &scoresView{}
	for _, period := range periods {
		view.Periods = append(view.Periods, link{
			Label: fmt.Sprintf("%d days", period), URL: address("/harnesses", "days", strconv.Itoa(period)), Current: period == days,
		})
	}
	for i := range board.Families {
		f := &board.Families[i]
		row := familyRow{Family: f, Style: i % lineStyles, HeldUp: "–", Bar: barOf(f.Tally)}
		if f.Decided() > 0 {
			row.HeldUp = fmt.Sprintf("%.0f%%", 100*float64(f.Real())/float64(f.Decided()))
		}
		view.Families = append(view.Families, row)
	}
	daily := func(f *scoreboard.Family) []scoreboard.Tally { return f.Daily }
	view.Plots = []plot{
		plotOf(board, "Findings that held up, in total", (*scoreboard.Family).Until,
			func(t scoreboard.Tally) (float64, bool) { return float64(t.Real()), true },
			func(n float64) string { return figure(int64(n)) }, 1),
		plotOf(board, "Time per turn", daily,
			func(t scoreboard.Tally) (float64, bool) { return t.TurnTime().Minutes(), t.Turns > 0 },
			func(n float64) string { return span(time.Duration(n * float64(time.Minute))) }, 0.1),
		plotOf(board, "Cost per turn", daily,
			func(t scoreboard.Tally) (float64, bool) { return t.TurnCost(), t.Priced > 0 }, dollars, 0.01),
	}
	return view, nil
}

func barOf(t scoreboard.Tally) (bar []segment) {
	from := 0.0
	for i, n := range []int64{t.Real(), t.Refuted, t.Dismissed} {
		if n > 0 {
			width := 100 * float64(n) / float64(t.Decided())
			bar = append(bar, segment{Tone: []string{"good", "bad", "quiet"}[i], From: from, Width: width})
			from += width
		}
	}
	return bar
}
