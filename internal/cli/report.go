package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

type reportCmd struct {
	Hunt  string `arg:"" optional:"" help:"Only this hunt's findings."`
	Repo  string `placeholder:"OWNER/NAME" help:"Only this repository's."`
	Limit uint16 `default:"100" help:"The most to show, newest first, besides as many that need a person; 0 for all."`
	remote
}

// report is a set of findings, and how many of them are at each stage.
type report struct {
	Hunt     *wire.Hunt          `json:"hunt,omitempty"`
	Hunts    []*wire.Hunt        `json:"hunts,omitempty"` // the latest, in a report that is not on one
	Stages   map[string]int      `json:"stages"`
	Findings []*wire.HuntFinding `json:"findings"`
}

func newReport(h *wire.Hunt, findings []*wire.HuntFinding) *report {
	r := &report{Hunt: h, Stages: map[string]int{}, Findings: findings}
	for _, f := range findings {
		r.Stages[f.Stage]++
	}
	return r
}

// huntReport reads the hunt first, so that one that is done comes with its findings' last lines.
func huntReport(ctx context.Context, c *client.Client, id string) (*report, error) {
	h, err := c.Hunt(ctx, id)
	if err != nil {
		return nil, err
	}
	findings, err := client.Collect(c.FindingsOf(ctx, id), 0)
	return newReport(h, findings), err
}

// latestHunts are listed so that one that failed, or never began, does not pass for one that found nothing.
const latestHunts = 10

func (cmd *reportCmd) read(ctx context.Context, c *client.Client, aside *console) (*report, error) {
	if cmd.Hunt != "" {
		return huntReport(ctx, c, cmd.Hunt)
	}
	hunts, err := client.Collect(c.Hunts(ctx, cmd.Repo), latestHunts)
	if err != nil {
		return nil, err
	}
	findings, err := cmd.findings(ctx, c, aside)
	r := newReport(nil, findings)
	r.Hunts = hunts
	return r, err
}

func (cmd *reportCmd) findings(ctx context.Context, c *client.Client, aside *console) ([]*wire.HuntFinding, error) {
	findings, err := client.Collect(c.Findings(ctx, wire.FindingQuery{Repo: cmd.Repo}), int(cmd.Limit))
	if err != nil || cmd.Limit == 0 || len(findings) < int(cmd.Limit) {
		return findings, err
	}
	aside.line("%s", dim("There may be more; --limit 0 shows and counts all."))
	needy, err := client.Collect(c.Findings(ctx, wire.FindingQuery{Repo: cmd.Repo, Attention: true}), int(cmd.Limit))
	listed := map[string]bool{}
	for _, f := range findings {
		listed[f.ID] = true
	}
	return append(findings, slices.DeleteFunc(needy, func(f *wire.HuntFinding) bool { return listed[f.ID] })...), err
}

func (cmd *reportCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	r, err := cmd.read(ctx, c, out.aside)
	if err != nil {
		return err
	}
	return cmd.print(out, r, func() {
		r.printCounts(out)
		r.printSection(out, "Worth reading first", true)
		r.printSection(out, "Findings", false)
	})
}

func (r *report) printCounts(out *console) {
	if r.Hunt != nil {
		out.line("Hunt %s of %s: %s", bold(r.Hunt.ID), r.Hunt.Repo, huntStanding(r.Hunt))
	}
	for _, h := range r.Hunts {
		out.line("Hunt %s of %s, %s: %s", bold(h.ID), h.Repo, h.StartedAt.Local().Format("2 Jan 15:04"),
			strings.Join(append([]string{huntStanding(h)}, stageCounts(h.Stages)...), " · "))
	}
	out.line("%s", strings.Join(append([]string{render.Count(len(r.Findings), "finding")}, stageCounts(r.Stages)...), " · "))
}

func huntStanding(h *wire.Hunt) string {
	switch {
	case h.Reason != "":
		return h.State + ": " + h.Reason
	case h.WaitingFor != "":
		return h.State + ", waiting for " + h.WaitingFor
	}
	return h.State
}

func stageCounts(stages map[string]int) (counts []string) {
	for _, stage := range hunt.Stages {
		if n := stages[string(stage)]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, stage))
		}
	}
	return counts
}

func (r *report) printSection(out *console, heading string, attention bool) {
	for _, f := range r.Findings {
		if f.Attention != attention {
			continue
		}
		if out.line(""); heading != "" {
			out.line("%s", bold(heading))
			heading = ""
		}
		printTrail(out, f)
	}
}

var nextMoves = map[hunt.Stage]string{hunt.Error: "retry", hunt.Held: "release"}

func printTrail(out *console, f *wire.HuntFinding) {
	where := strings.TrimSpace(f.Repo + " " + thread.Place(f.Path, f.Line, 0))
	out.line("%s  %s", bold(f.Title), dim(fmt.Sprintf("%s · %s · %s", f.Severity, where, f.ID)))
	for _, line := range f.Ledger {
		out.line("  %s %s", stageWord(line.Stage), lineDetail(line))
	}
	if f.WaitingFor != "" {
		out.line("  %s", dim("Waiting for "+f.WaitingFor+"."))
	} else if move := nextMoves[hunt.Stage(f.Stage)]; move != "" && f.Attention {
		out.line("  %s", dim("An admin can run `conclave finding "+move+" "+f.ID+"`, or dismiss it."))
	}
}

var stageStyles = map[hunt.Stage]func(string) styled{hunt.Error: red, hunt.Held: yellow, hunt.Filed: green, hunt.Merged: green}

func stageWord(stage string) styled {
	style := stageStyles[hunt.Stage(stage)]
	if style == nil {
		style = dim
	}
	return style(fmt.Sprintf("%-9s", stage))
}

const shownReason = 300

func lineDetail(line wire.LedgerLine) string {
	parts := []string{"by " + line.By, thread.Clip(line.Reason, shownReason), line.URL}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
