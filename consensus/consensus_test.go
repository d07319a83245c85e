package consensus_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/thread"
)

var update = flag.Bool("update", false, "rewrite the expectations in testdata")

// TestScenarios plays the files in testdata. Each line is a command from verbs. Once the pull request is open, the
// indented line under a command is what must follow: its refusal, or else the state, the findings whose standing
// changed and who is offered a turn. "show" prints the facts that it names.
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.Split(string(data), "\n")
			got := play(t, want)
			if *update {
				if err := os.WriteFile(file, []byte(strings.Join(got, "\n")), 0o644); err != nil {
					t.Fatal(err)
				}
				return
			}
			for i := range got {
				if i == len(want) || got[i] != want[i] {
					t.Fatalf("%s:%d differs; it now runs as:\n%s", file, i+1, strings.Join(got[:i+1], "\n"))
				}
			}
		})
	}
}

func play(t *testing.T, lines []string) (played []string) {
	w := newWorld(t)
	for _, line := range lines {
		if strings.HasPrefix(line, " ") {
			continue
		}
		played = append(played, line)
		if line == "" || line[0] == '#' {
			continue
		}
		if c := parse(line); c.verb == "show" {
			for _, name := range c.words {
				played = append(played, strings.TrimRight(fmt.Sprintf("    %s: %v", name, facts[name](w)), " "))
			}
			continue
		}
		before := standings(w)
		if err := w.do(line); err != nil {
			played = append(played, "    refused "+string(thread.CodeOf(err)))
		} else if w.opened() {
			played = append(played, "    "+outcome(w, before))
			checkOfferAgreesWithClaim(w)
		}
	}
	return played
}

func standings(w *world) (all []string) {
	if !w.opened() {
		return nil
	}
	for _, s := range w.judge().Gate.Findings {
		text := s.ID + " " + string(s.Status)
		if s.Upheld {
			text += "+upheld"
		}
		if s.Disputed {
			text += "+disputed"
		}
		all = append(all, text)
	}
	return all
}

func outcome(w *world, before []string) string {
	j := w.judge()
	parts := []string{fmt.Sprintf("%s (%s)", j.State, j.Reason)}
	parts = append(parts, slices.DeleteFunc(standings(w), func(s string) bool { return slices.Contains(before, s) })...)
	if offered := w.offered(); len(offered) > 0 {
		parts = append(parts, "turn for "+strings.Join(offered, ", "))
	}
	return strings.Join(parts, "; ")
}

func checkOfferAgreesWithClaim(w *world) {
	j, offered := w.judge(), w.offered()
	for _, slug := range w.slugs() {
		if err := j.CheckClaim(w.t, w.roster.Harnesses[slug], w.roster, w.now); (err == nil) != slices.Contains(offered, slug) {
			w.tb.Fatalf("the turn is offered to %v, but the claim of %s gives %v", offered, slug, err)
		}
	}
}

func describe[T any](items []T, text func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, strings.Join(strings.Fields(text(item)), " "))
	}
	return strings.Join(texts, " | ")
}

var facts = map[string]func(*world) any{
	"approvals": func(w *world) any { return w.judge().Approvals },
	"missing":   func(w *world) any { return w.judge().Missing },
	"authors":   func(w *world) any { return w.t.Authors },
	"quorum":    func(w *world) any { return w.t.Terms.Quorum },
	"spent":     func(w *world) any { return w.t.Turns.Spent },
	"pusher": func(w *world) any {
		return fmt.Sprintf("%q, commits read=%t", w.t.Current().Pusher, w.t.Credited == w.pull.HeadSHA)
	},
	"offer": func(w *world) any {
		offer := w.judge().Offer(w.t, w.now)
		return fmt.Sprintf("heard %v, excluded %v", offer.Heard, offer.Excluded)
	},
	"round": func(w *world) any {
		j, last := w.judge(), "nobody"
		if j.LastReviewer != nil {
			last = j.LastReviewer.Harness
		}
		return fmt.Sprintf("%d by %s, %d reviews, the last by %s", w.t.Round(), w.t.Current().Cause, j.ReviewCount, last)
	},
	"turn": func(w *world) any {
		turn := w.t.Turns.Live
		return fmt.Sprintf("%s for %s, superseded=%t", turn.Harness, turn.Deadline.Sub(w.now), consensus.Superseded(w.t))
	},
	"next": func(w *world) any {
		if next := w.judge().NextChange(w.t, w.now); !next.IsZero() {
			return next.Sub(w.now)
		}
		return "never"
	},
	"events": func(w *world) any {
		return describe(w.t.Events, func(e thread.Event) string {
			return fmt.Sprint(e.Type, " ", e.Actor, " ", e.Harness, " ", strings.Join(e.Findings, ","))
		})
	},
	"placements": func(w *world) any {
		return describe(w.t.Placements, func(p thread.Placement) string { return fmt.Sprint(p.ID, " ", p.Harness, " ", p.Status) })
	},
	"fixes": func(w *world) any {
		return describe(w.t.Fixes, func(f thread.Fix) string { return fmt.Sprint(f.By, " h", f.Commit[:1], " ", f.Findings) })
	},
}
