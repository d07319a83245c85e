package web

import (
	"fmt"
	"math"
	"strings"

	"github.com/conclave/conclave/internal/scoreboard"
)

// The area that lines are drawn in, within the template's view box.
const (
	plotLeft, plotRight = 46, 334
	plotTop, plotBottom = 10, 130
)

type plot struct {
	Title  string
	Lines  []plotLine
	Levels []plotLabel
	Dates  []plotLabel
}

type plotLine struct {
	Family, Points, Latest string
	Style                  int
	EndX, EndY             float64
}

type plotLabel struct {
	At   float64
	Text string
}

// plotOf draws a line for each family, through the days on which value has one. unit is the least step of the scale.
func plotOf(
	board *scoreboard.Board, title string, series func(*scoreboard.Family) []scoreboard.Tally,
	value func(scoreboard.Tally) (float64, bool), label func(float64) string, unit float64,
) plot {
	highest := 0.0
	for i := range board.Families {
		for _, tally := range series(&board.Families[i]) {
			n, _ := value(tally)
			highest = max(highest, n)
		}
	}
	step, last := roundUp(max(highest/3, unit)), len(board.Days)-1
	x := func(day int) float64 { return math.Round(plotLeft + float64(day*(plotRight-plotLeft))/float64(last)) }
	y := func(n float64) float64 { return math.Round(plotBottom - n/(3*step)*(plotBottom-plotTop)) }
	p := plot{Title: title}
	for _, n := range []float64{0, step, 2 * step, 3 * step} {
		p.Levels = append(p.Levels, plotLabel{y(n), label(n)})
	}
	for _, day := range []int{0, last / 2, last} {
		p.Dates = append(p.Dates, plotLabel{x(day), board.Days[day].Format("2 Jan")})
	}
	for i := range board.Families {
		line := plotLine{Family: board.Families[i].Name, Style: i % lineStyles}
		var points []string
		for day, tally := range series(&board.Families[i]) {
			if n, ok := value(tally); ok {
				line.EndX, line.EndY, line.Latest = x(day), y(n), label(n)
				points = append(points, fmt.Sprintf("%g,%g", line.EndX, line.EndY))
			}
		}
		if line.Points = strings.Join(points, " "); line.Points != "" {
			p.Lines = append(p.Lines, line)
		}
	}
	return p
}

// roundUp is the next number with one significant digit.
func roundUp(n float64) float64 {
	magnitude := math.Pow(10, math.Floor(math.Log10(n)))
	return math.Ceil(n/magnitude) * magnitude
}
