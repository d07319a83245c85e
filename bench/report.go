package main

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/conclave/conclave/bench/rig"
)

// report gathers the lines of the three tables.
type report struct{ targets, costs, details []string }

// target is a bound on a figure. The zero value is none.
type target struct {
	bound   float64
	ceiling bool
}

func atLeast(bound float64) target { return target{bound: bound} }
func atMost(bound float64) target  { return target{bound, true} }

// judge gives the cells Target and Result.
func (t target) judge(value float64, unit string) string {
	if t == (target{}) {
		return "none | "
	}
	sign, met := "≥", value >= t.bound
	if t.ceiling {
		sign, met = "≤", value <= t.bound
	}
	result := "**missed**"
	if met {
		result = "met"
	}
	return fmt.Sprintf("%s %g%s | %s", sign, t.bound, unit, result)
}

// comparison is two series of figures, one from each round.
type comparison struct {
	work, store, against, unit string
	ours, theirs               []float64
	speedup                    bool // the figures are times, and the ratio says how many times faster ours is
	target                     target
}

// ratios pairs the figures by round, since those were taken closest in time.
func (c comparison) ratios() []float64 {
	ratios := make([]float64, len(c.ours))
	for i := range ratios {
		if ratios[i] = c.ours[i] / c.theirs[i]; c.speedup {
			ratios[i] = 1 / ratios[i]
		}
	}
	return ratios
}

func (c comparison) String() string {
	ratios := c.ratios()
	return cells(c.work, c.store, figure(median(c.ours))+c.unit, c.against+": "+figure(median(c.theirs))+c.unit,
		fmt.Sprintf("%.2f× (%.2f–%.2f)", median(ratios), slices.Min(ratios), slices.Max(ratios)), c.target.judge(median(ratios), "×"))
}

func (r *report) compare(c comparison) { r.targets = append(r.targets, c.String()) }

// count reports a figure that has nothing to be compared with.
func (r *report) count(work, store string, value float64, unit string, t target) {
	r.targets = append(r.targets, cells(work, store, figure(value)+unit, "", "", t.judge(value, unit)))
}

func (r *report) cost(work string, c *contender, ours bool) {
	line := []string{work, c.name}
	if ours {
		line[1] = "conclave, " + c.name
	}
	for _, of := range []func(sample) float64{
		func(s sample) float64 { return s.cpu }, func(s sample) float64 { return s.redisCPU }, memory, func(s sample) float64 { return s.generator },
	} {
		line = append(line, figure(median(c.each(of))))
	}
	r.costs = append(r.costs, cells(line...))
}

func (r *report) tables() string {
	return table(r.targets, "Work", "Store", "conclave", "Against", "Ratio (spread)", "Target", "Result") +
		table(r.costs, "Work", "Contender", "Server CPU, µs each", "Redis CPU, µs each", "Peak memory, MB", "Load generator busy, %") +
		table(r.details, "In detail", "Store", "conclave", "Against", "Ratio (spread)", "Target", "Result")
}

func table(lines []string, heads ...string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n" + cells(heads...) + strings.Repeat("|---", len(heads)) + "|\n" + strings.Join(lines, "")
}

func cells(texts ...string) string { return "| " + strings.Join(texts, " | ") + " |\n" }

// figure keeps three digits, or all before the point.
func figure(value float64) string {
	if value < 100 {
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
	digits := strconv.FormatFloat(value, 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// setting says where and on what the figures were taken.
func (b *bench) setting(ctx context.Context) string {
	processor, pinning := runtime.GOARCH, "nothing pinned"
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cores, _ := fs.CPUInfo(); len(cores) > 0 {
			processor = cores[0].ModelName
		}
	}
	if b.Core != "" {
		pinning = "each server and its Redis on one"
	}
	version := func(program, prefix string) string {
		out, _ := rig.Output(exec.CommandContext(ctx, program, "--version")) // a run need not use it
		_, rest, _ := strings.Cut(out, prefix)
		number, _, _ := strings.Cut(rest, " ")
		return number
	}
	return fmt.Sprintf("%s; %s, %d cores, %s; %s, Node %s, Redis %s; %d rounds.\n", time.Now().Format(time.DateOnly), processor,
		runtime.NumCPU(), pinning, runtime.Version(), version("node", "v"), version("redis-server", "v="), b.rounds)
}
