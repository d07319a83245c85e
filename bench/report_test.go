package main

import (
	"strings"
	"testing"
)

func TestComparisonJudgesTheMedianOfTheRoundsRatios(t *testing.T) {
	for want, c := range map[string]comparison{
		"2.00× (1.00–9.00) | ≥ 2× | met":        {ours: []float64{1, 4, 9}, theirs: []float64{1, 2, 1}, target: atLeast(2)},
		"0.50× (0.11–1.00) | ≥ 2× | **missed**": {ours: []float64{1, 4, 9}, theirs: []float64{1, 2, 1}, target: atLeast(2), speedup: true},
		"1.50× (1.00–2.00) | ≤ 1× | **missed**": {ours: []float64{1, 2}, theirs: []float64{1, 1}, target: atMost(1)},
		"1,234,568 | peer: 1 | 1234567.80×":     {ours: []float64{1234567.8}, theirs: []float64{1}, against: "peer"},
	} {
		if got := c.String(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
