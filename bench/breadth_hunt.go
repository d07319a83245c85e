package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// filedPerHunt is the server's cap on a hunt's issues.
const filedPerHunt = 5

var validated = thread.Validation{Real: new(true), Security: new(false), Severity: thread.Major, Reason: "I traced the retry."}

// wholeHunt takes 5 or 50 findings from a hunt's start to its issues.
func wholeHunt(ctx context.Context, s *simulated, scale int) (script, error) {
	cast, err := s.Cast(ctx, thread.RoleHunter, thread.RoleValidator)
	n := 5 * scale
	return failing(func(w *stopwatch) error {
		repo, err := s.newRepo(githubsim.RepoOptions{})
		if err := cmp.Or(err, s.rest(ctx)); err != nil {
			return err
		}
		var id string
		allocating(ctx, w, s.Conclave, "start a hunt and submit 50 findings", func() (err error) {
			id, err = s.hunt(ctx, cast[0], repo, n, false)
			return err
		})
		validate := func() error { return answer(ctx, cast[1], thread.KindValidate, validated) }
		allocating(ctx, w, s.Conclave, "validate them, and file five", until(ctx,
			func() error { return steps(slices.Repeat([]func() error{validate}, n)...) },
			func() bool { return len(repo.Issues()) == filedPerHunt }))
		ended, err := s.Admin.Hunt(ctx, id)
		if err != nil {
			return err
		}
		return cmp.Or(expect("the hunt", hunt.State(ended.State), hunt.Done),
			expect("the count of capped findings", ended.Stages[string(hunt.Capped)], n-filedPerHunt))
	}), err
}

// huntedFix takes a fix of 10 or 100 files from its submit to its pull request, and checks what is merged.
func huntedFix(ctx context.Context, s *simulated, scale int) (script, error) {
	cast, err := s.Cast(ctx, thread.RoleHunter, thread.RoleValidator, thread.RoleFixer, thread.RoleReviewer, thread.RoleReviewer)
	if err != nil {
		return nil, err
	}
	hunter, validator, fixer, reviewers := cast[0], cast[1], cast[2], cast[3:]
	var fix thread.FixSubmission
	mendedFiles := source(10*scale, 1, 1)
	for path, content := range mendedFiles {
		fix.Files = append(fix.Files, thread.FileChange{Path: path, Content: new(base64.StdEncoding.EncodeToString([]byte(content)))})
	}
	return failing(func(w *stopwatch) error {
		repo, err := s.newRepo(githubsim.RepoOptions{Files: source(10*scale, 1, 0)})
		if err != nil {
			return err
		}
		var turn *wire.Turn
		w.untimed("find", func() error { _, err := s.hunt(ctx, hunter, repo, 1, true); return err })
		w.untimed("validate", func() error { return answer(ctx, validator, thread.KindValidate, validated) })
		w.untimed("claim", func() (err error) { turn, err = take(ctx, fixer, thread.KindFix); return err })
		allocating(ctx, w, s.Conclave, "a fix of 100 files, to its pull request", until(ctx,
			func() error { _, err := fixer.Submit(ctx, turn.ID, fix); return err },
			func() bool { return len(repo.Pulls()) == 1 }))
		// Its time would only tell whether the merge's first look came before the check's success, and so had to wait.
		w.untimed("automerge", until(ctx,
			func() error { return reviewBy(ctx, reviewers, rig.Approval, rig.Approval) },
			func() bool { return repo.Pulls()[0].Info().MergedAt != nil }))
		for path, want := range mendedFiles {
			if got, _, err := repo.ReadFile("main", path); err != nil || got != want {
				return errors.Join(fmt.Errorf("the merge lacks the fix of %s", path), err)
			}
		}
		return nil
	}), nil
}

// hunt starts one, and has the hunter submit n findings.
func (s *simulated) hunt(ctx context.Context, hunter *client.Client, repo *githubsim.Repo, n int, mend bool) (id string, err error) {
	started, err := s.Admin.StartHunt(ctx, wire.HuntRequest{Repo: repo.Info().FullName, Prompt: "lost writes", Autofix: &mend, Automerge: &mend})
	if err != nil {
		return "", err
	}
	return started.ID, answer(ctx, hunter, thread.KindHunt, hunted(n, 0))
}
