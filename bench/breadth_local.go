package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/githubsim"
)

// localReview is `conclave review`, which has no server, with reviewers that answer at once. One change is of 20 or 200
// files. The other is of one, with an advisor's 100 or 1,000 results.
func (b *bench) localReview(ctx context.Context, _ rig.Store, scale int, _ func(func())) (script, error) {
	files, results := 20*scale, 100*scale
	wide, err := b.workingCopy(ctx, source(files, 1, 0), source(files, 1, 1))
	if err != nil {
		return nil, err
	}
	linted, err := b.workingCopy(ctx, export(0), export(results))
	if err != nil {
		return nil, err
	}
	review := func(dir, last string, flags ...string) func() error {
		return func() error {
			approve := "echo '" + rig.Approval + "'"
			args := append([]string{b.Binary, "review", "--json", "-C", dir, "--exec", approve, "--exec", approve}, flags...)
			out, err := rig.Output(b.Command(ctx, nil, args...))
			return cmp.Or(err, expect("whether it printed "+last, strings.Contains(out, last), true))
		}
	}
	log := linted + ".sarif"
	return func(w *stopwatch) {
		w.time("`conclave review` of 200 files", review(wide, "exec-2"))
		w.time("`conclave review --sarif` with 1,000 results", review(linted, fmt.Sprintf("%d of %[1]d", results), "--sarif", fmt.Sprintf("cat '%s'", log)))
	}, os.WriteFile(log, sarifLog(results), 0o600)
}

// workingCopy makes a repository with some files committed, and others written over them.
func (b *bench) workingCopy(ctx context.Context, committed, changed githubsim.Files) (dir string, err error) {
	if dir, err = os.MkdirTemp(b.Dir, "copy-"); err != nil {
		return "", err
	}
	git := func(args ...string) func() error {
		return func() error { return b.git(ctx, append([]string{"-C", dir}, args...)...) }
	}
	write := func(files githubsim.Files) func() error {
		return func() (err error) {
			for name, content := range files {
				path := filepath.Join(dir, name)
				err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600))
			}
			return err
		}
	}
	return dir, steps(git("init", "--quiet", "--initial-branch=main"), write(committed), git("add", "."),
		git("-c", "user.name=Developer", "-c", "user.email=developer@example.com", "commit", "--quiet", "--message=Start"), write(changed))
}

// sarifLog has a note on each of the export's first n lines.
func sarifLog(n int) []byte {
	results := make([]string, n)
	for i := range results {
		results[i] = fmt.Sprintf(`{"ruleId":"errcheck","level":"note","message":{"text":"The error of retry %d is dropped"},`+
			`"locations":[{"physicalLocation":{"artifactLocation":{"uri":"export.go"},"region":{"startLine":%[1]d}}}]}`, i+1)
	}
	return fmt.Appendf(nil, `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"lint"}},"results":[%s]}]}`, strings.Join(results, ","))
}
