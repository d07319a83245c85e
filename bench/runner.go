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
// that answers at once. A warm turn is a runner's second, on a commit that its cache has not seen.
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
	turn := func(name, cache string, nth int) {
		w.untimed(name, func() error {
			for range nth {
				if _, err := s.openPull(ctx, repo, source(files, files/10, len(repo.Pulls())+1)); err != nil {
					return err
				}
			}
			took, sending, err := b.runTurns(ctx, s, tokens[0], cache, nth)
			w.add(name, milliseconds(took))
			w.add(name+", own", milliseconds(took-sending))
			return err
		})
	}
	clone, kept, fresh := filepath.Join(s.Dir, "clone"), filepath.Join(s.Dir, "cache"), 0
	w.untimed("clone", func() error { return b.clone(ctx, repo, clone) })
	passes := 1
	if files == fewFiles { // its turns are short enough for one hiccup to matter
		passes = 5
	}
	for range passes {
		err = b.interleave(3, func(i int) error {
			fresh++
			switch dir := filepath.Join(s.Dir, fmt.Sprint("fresh-", fresh)); i {
			case 0:
				turn("cold", dir, 1)
			case 1:
				turn("warm", kept, 2)
			default:
				w.time("worktree", func() error { return b.git(ctx, "-C", clone, "worktree", "add", "--quiet", "--detach", dir, "HEAD") })
			}
			return w.err
		})
		if err != nil {
			return err
		}
	}
	for _, kind := range []struct {
		name, work string
		target     target
	}{{"cold", "A runner's turn, cold", target{}}, {"warm", "A runner's turn, warm", target{}}, {"warm, own", "The runner's own time in it", atMost(1.5)}} {
		b.compare(comparison{
			work: fmt.Sprintf("%s, %s files", kind.work, figure(float64(files))), store: "either", against: "`git worktree add`",
			unit: " ms", ours: w.times[kind.name], theirs: w.times["worktree"], target: kind.target,
		})
	}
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

// runTurns has one runner take n turns. It returns how long the last took, and how much of that githubsim spent
// sending the commit.
func (b *bench) runTurns(ctx context.Context, s *simulated, token, cache string, n int) (took, sending time.Duration, err error) {
	cmd := b.Command(ctx, []string{"CONCLAVE_URL=" + s.URL, "CONCLAVE_TOKEN=" + token}, b.Binary,
		"run", "--json", "--cache-dir", cache, "--exec", "echo '"+rig.Approval+"'")
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return 0, 0, err
	}
	var claimed time.Time
	for lines := bufio.NewScanner(out); n > 0 && lines.Scan() && !strings.Contains(lines.Text(), `"failed"`); {
		if strings.Contains(lines.Text(), `"claimed"`) {
			claimed, sending = time.Now(), s.sim.GitTime()
		} else if strings.Contains(lines.Text(), `"submitted"`) {
			took, sending, n = time.Since(claimed), s.sim.GitTime()-sending, n-1
		}
	}
	err = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait() // its status tells only of the interrupt
	if n > 0 {
		err = errors.New("the runner did not submit every turn")
	}
	return took, sending, err
}
