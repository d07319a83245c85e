// Command bench measures the real binary against its peers and its targets, and prints the result as Markdown.
// docs/performance.md has the method. It fails if something cannot be measured, not if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/conclave/conclave/bench/rig"
)

// bench is one run.
type bench struct {
	*rig.Rig
	report
	opened map[string]float64 // the whole path's rate on each store, once it is known

	stores                              []rig.Store
	rounds, deliveries, handoffs, pulls int
	threads, findings, files            int
}

type row struct {
	name  string
	peers bool
	run   func(*bench, context.Context) error
}

var rows = []row{
	{"path", true, (*bench).wholePath},
	{"intake", true, (*bench).intake},
	{"handoff", true, (*bench).handoff},
	{"turns", true, (*bench).turns},
	{"flat", false, (*bench).flat},
	{"history", false, (*bench).history},
	{"calls", false, (*bench).calls},
	{"runner", false, (*bench).runner},
	{"findings", false, (*bench).findingsList},
	{"feed", false, (*bench).feed},
	{"breadth", false, (*bench).breadth},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	b := bench{opened: map[string]float64{}}
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the rows to run")
	stores := flag.String("stores", "embedded,redis", "the stores to run on")
	binary := flag.String("binary", "", "a conclave to measure, instead of building this tree's")
	profiles := flag.String("profile", "", "a folder for the server's profiles; taking them slows it")
	flag.IntVar(&b.rounds, "rounds", 3, "rounds of each comparison")
	flag.IntVar(&b.deliveries, "deliveries", 5000, "deliveries in a round of path and intake")
	flag.IntVar(&b.handoffs, "handoffs", 400, "hand-offs in a round")
	flag.IntVar(&b.pulls, "pulls", 2000, "pull requests, of two turns each, in a round of turns")
	flag.IntVar(&b.threads, "threads", 100_000, "threads of the large server in flat")
	flag.IntVar(&b.findings, "findings", 100_000, "hunted findings of the large server in findings")
	flag.IntVar(&b.files, "files", 50_000, "files of the large repository in runner")
	soak := flag.Duration("soak", 0, "run a mixed load for this long, instead of the rows")
	flag.Parse()
	if flag.NArg() > 0 || min(b.rounds, b.deliveries, b.handoffs, b.pulls, b.threads, b.findings, b.files) < 1 {
		return errors.New("it takes only flags, and sizes from 1; see -help")
	}
	picked, err := pick("-only", *only, rows, func(r row) string { return r.name })
	if err != nil {
		return err
	}
	if b.stores, err = pick("-stores", *stores, []rig.Store{rig.Embedded, rig.Redis}, func(s rig.Store) string { return string(s) }); err != nil {
		return err
	}
	if b.Rig, err = rig.New(ctx, *binary); err != nil {
		return err
	}
	defer b.Close()
	if *soak > 0 {
		return b.soak(ctx, *soak)
	}
	if b.Profiles = *profiles; b.Profiles != "" {
		err = os.MkdirAll(b.Profiles, 0o750)
	}
	if slices.ContainsFunc(picked, func(r row) bool { return r.peers }) {
		err = errors.Join(err, b.BuildPeers(ctx))
	}
	if err := errors.Join(err, b.Pin(ctx)); err != nil {
		return err
	}
	return b.runRows(ctx, picked)
}

// runRows goes on after a row fails, so that a long run is not lost.
func (b *bench) runRows(ctx context.Context, picked []row) (failed error) {
	for _, r := range picked {
		began := time.Now()
		if err := r.run(b, ctx); err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s: %w", r.name, err))
		}
		fmt.Fprintf(os.Stderr, "%s took %s\n", r.name, time.Since(began).Round(time.Second))
		if ctx.Err() != nil {
			break
		}
	}
	fmt.Print(b.setting(ctx), b.tables())
	return failed
}

func pick[T any](flagName, list string, all []T, name func(T) string) (picked []T, err error) {
	for want := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(all, func(one T) bool { return strings.EqualFold(name(one), strings.TrimSpace(want)) })
		if i < 0 {
			return nil, fmt.Errorf("%s has no %q; see -help", flagName, want)
		}
		picked = append(picked, all[i])
	}
	return picked, nil
}
