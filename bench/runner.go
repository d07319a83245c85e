package main

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/githubsim"
)

const fewFiles = 100

// source is one in every step of a repository's files, in a given version.
func source(files, step, version int) githubsim.Files {
	all := githubsim.Files{}
	for i := 0; i < files; i += step {
		all[fmt.Sprintf("pkg%d/file%d.go", i/50, i)] = strings.Repeat(fmt.Sprintf("// This is file %d, in version %d.\n", i, version), 30)
	}
	return all
}

// runner times `conclave run` from its claim to its submit, on a pull request that changes ten files, with an agent
// that answers at once. A warm turn is on a commit that the cache has not seen.
func (b *bench) runner(ctx context.Context) error {
	for _, files := range []int{fewFiles, max(b.files, fewFiles)} {
		if err := b.runnerOn(ctx, files); err != nil {
			return fmt.Errorf("%d files: %w", files, err)
		}
	}
	return nil
}

func (b *bench) runnerOn(ctx context.Context, files int) error {
	s, err := b.simulate(ctx, b.stores[0], "CONCLAVE_POLICY=quorum: 1")
	if err != nil {
		return err
	}
	defer s.Close()
	repo, err := s.sim.CreateRepo(githubsim.RepoOptions{Name: "acme/shop", Files: source(files, 1, 0)})
	if err != nil {
		return err
	}
	tokens, err := s.Reviewers(ctx, 1)
	if err != nil {
		return err
	}
	var w stopwatch
	turn := func(name, cache string) {
		w.untimed(name, func() error {
			if _, err := s.openPull(ctx, repo, source(files, files/10, len(repo.Pulls())+1)); err != nil {
				return err
			}
			before := s.sim.GitTime()
			took, err := b.runOnce(ctx, s.URL, tokens[0], cache)
			w.add(name, milliseconds(took))
			w.add(name+" packing", milliseconds(s.sim.GitTime()-before))
			return err
		})
	}
	clone, kept, fresh := filepath.Join(s.Dir, "clone"), filepath.Join(s.Dir, "cache"), 0
	w.untimed("clone", func() error { return b.clone(ctx, repo, clone) })
	turn("first", kept)
	err = b.interleave(3, func(i int) error {
		fresh++
		switch dir := filepath.Join(s.Dir, fmt.Sprint("fresh-", fresh)); i {
		case 0:
			turn("cold", dir)
		case 1:
			turn("warm", kept)
		default:
			w.time("worktree", func() error { return b.git(ctx, "-C", clone, "worktree", "add", "--quiet", "--detach", dir, "HEAD") })
		}
		return w.err
	})
	if err != nil {
		return err
	}
	for _, kind := range []struct {
		name   string
		target target
	}{{"cold", target{}}, {"warm", atMost(1.5)}} {
		b.compare(comparison{
			work: fmt.Sprintf("The runner's turn, %s, %s files", kind.name, figure(float64(files))), store: "either", against: "`git worktree add`",
			unit: " ms", ours: w.times[kind.name], theirs: w.times["worktree"], target: kind.target,
		})
	}
	b.compare(comparison{
		work: "Of that warm turn, githubsim sending the commit", store: "either", against: "`git worktree add`",
		unit: " ms", ours: w.times["warm packing"], theirs: w.times["worktree"],
	})
	return nil
}

func (b *bench) git(ctx context.Context, args ...string) error {
	_, err := rig.Output(b.Command(ctx, nil, append([]string{"git"}, args...)...))
	return err
}

func (b *bench) clone(ctx context.Context, repo *githubsim.Repo, dir string) error {
	token, err := repo.Token()
	if err != nil {
		return err
	}
	login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	return b.git(ctx, "-c", "http.extraHeader=Authorization: Basic "+login, "clone", "--quiet", "--bare", repo.Info().CloneURL, dir)
}

func (b *bench) runOnce(ctx context.Context, url, token, cache string) (took time.Duration, err error) {
	cmd := b.Command(ctx, []string{"CONCLAVE_URL=" + url, "CONCLAVE_TOKEN=" + token}, b.Binary,
		"run", "--once", "--json", "--cache-dir", cache, "--exec", "echo '"+rig.Approval+"'")
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	var claimed time.Time
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), `"claimed"`) {
			claimed = time.Now()
		} else if strings.Contains(lines.Text(), `"submitted"`) && !claimed.IsZero() {
			took = time.Since(claimed)
		}
	}
	if err = cmd.Wait(); err == nil && took == 0 {
		err = errors.New("the runner submitted nothing")
	}
	return took, err
}
