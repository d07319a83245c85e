package gate

import (
	"cmp"
	"slices"

	"github.com/conclave/conclave/thread"
)

// Repeats says, for each submitted finding, the index of the earlier one that it repeats, or -1 if it is new.
// A linter that reports a fixed finding again has found it again, so for an advisor that one is new.
func (r *Result) Repeats(submitted []thread.SubmittedFinding, advisor bool) []int {
	repeats := slices.Repeat([]int{-1}, len(submitted))
	if len(submitted) == 0 {
		return repeats
	}
	type place struct{ path, title string }
	earlier := map[place][]int{}
	for i := range r.Findings {
		if s := &r.Findings[i]; !advisor || s.Status != Fixed {
			at := place{s.Path, thread.TitleKey(s.Title)}
			earlier[at] = append(earlier[at], i)
		}
	}
	type pair struct{ submitted, earlier, distance int }
	var pairs []pair
	for i, f := range submitted {
		for _, j := range earlier[place{f.Path, thread.TitleKey(f.Title)}] {
			if s := &r.Findings[j]; s.Severity.AtLeast(f.Severity) {
				pairs = append(pairs, pair{i, j, max(f.Line-s.Line, s.Line-f.Line)})
			}
		}
	}
	// On a tie the newer finding wins: the older may be a fixed one that an advisor has since found again.
	slices.SortStableFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(r.Findings[b.earlier].Clock, r.Findings[a.earlier].Clock))
	})
	taken := make([]bool, len(r.Findings))
	for _, p := range pairs {
		if repeats[p.submitted] < 0 && !taken[p.earlier] {
			repeats[p.submitted], taken[p.earlier] = p.earlier, true
		}
	}
	return repeats
}
