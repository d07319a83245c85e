package web

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/conclave/conclave/thread"
)

// eventTypes reads them from the source, so that a new one cannot be missed.
func eventTypes(t *testing.T) (types []thread.EventType) {
	constant := regexp.MustCompile(`(?m)^(?:\t|const )\w+ +(EventType|Outcome) += "(.+?)"`)
	files, _ := filepath.Glob("../../thread/*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range constant.FindAllSubmatch(source, -1) {
			kind := thread.EventType(match[2])
			if string(match[1]) == "Outcome" {
				kind = thread.TurnEnded(thread.Outcome(kind))
			}
			types = append(types, kind)
		}
	}
	if len(types) < 20 {
		t.Fatalf("found only %q", types)
	}
	return types
}

func TestEveryEventHasAWordingOfItsOwn(t *testing.T) {
	t.Parallel()
	reviewed := &thread.Thread{Rounds: []thread.Round{{Cause: thread.Pushed}}}
	reviewed.Turns.Live = &thread.Turn{ID: "live"}
	worded := map[string]thread.EventType{}
	for _, kind := range eventTypes(t) {
		e := &thread.Event{Type: kind, Round: 1, Turn: "live", Detail: "resolved/consensus"}
		if kind == thread.TurnEnded(thread.Submitted) {
			e.Submission = &thread.Submission{Verdict: thread.Approve}
		}
		what := stepOf(reviewed, e).What
		if what == "" {
			t.Errorf("%s has no wording", kind)
		} else if other, taken := worded[what]; taken {
			t.Errorf("%s and %s both read %q", kind, other, what)
		}
		worded[what] = kind
	}
}
