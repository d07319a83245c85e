package cli

import (
	"fmt"
	"time"

	"github.com/conclave/conclave/internal/runner"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

var workWords = map[thread.Kind]string{
	thread.KindReview: "reviewing", thread.KindHunt: "hunting", thread.KindValidate: "validating", thread.KindFix: "fixing",
}

// stepWords tells of one step of a runner or of a local review.
func stepWords(p *runner.Progress) styled {
	switch p.Step {
	case runner.Ready:
		return green("waiting for turns from " + p.Detail)
	case runner.Claimed:
		return dim(fmt.Sprintf("took a %s turn; checking out %s", p.Turn.Kind, thread.Short(p.Turn.HeadSHA)))
	case runner.Working:
		return dim(workWords[p.Turn.Kind] + "…")
	case runner.Correcting:
		return yellow("its answer goes back for correction: " + p.Detail)
	case runner.Failed:
		return red("✗ " + p.Detail)
	case runner.Submitted:
		if p.Thread != nil && len(p.Thread.Reviews) > 0 {
			return verdictWord(p.Thread.Reviews[len(p.Thread.Reviews)-1].Verdict)
		}
		return green("submitted")
	}
	return yellow(p.Detail)
}

// stepCost is what a turn took, if this step ends it.
func stepCost(p *runner.Progress) styled {
	if p.Elapsed == 0 {
		return styled{}
	}
	return dim(" · " + span(p.Elapsed) + spent(&p.Usage))
}

func subjectOf(turn *wire.Turn) string {
	if turn.Thread != nil {
		return pullName(turn.Thread)
	}
	return turn.Repo
}

// progressLine is a step as run --json prints it.
type progressLine struct {
	At      time.Time    `json:"at"`
	Step    runner.Step  `json:"step"`
	Harness string       `json:"harness,omitempty"`
	Turn    string       `json:"turn,omitempty"`
	Kind    thread.Kind  `json:"kind,omitempty"`
	Subject string       `json:"subject,omitempty"`
	HeadSHA string       `json:"head_sha,omitempty"`
	Detail  string       `json:"detail,omitempty"`
	Seconds float64      `json:"seconds,omitempty"`
	Usage   thread.Usage `json:"usage,omitzero"`
	State   string       `json:"state,omitempty"`
}

func newProgressLine(p *runner.Progress) progressLine {
	line := progressLine{At: time.Now(), Step: p.Step, Harness: p.Harness, Detail: p.Detail, Seconds: p.Elapsed.Seconds(), Usage: p.Usage}
	if turn := p.Turn; turn != nil {
		line.Turn, line.Kind, line.Subject, line.HeadSHA = turn.ID, turn.Kind, subjectOf(turn), turn.HeadSHA
	}
	if p.Thread != nil {
		line.State = p.Thread.State
	}
	return line
}
