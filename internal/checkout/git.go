package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const gitGrace = 2 * time.Second

// ErrGit is a failure of git itself, as opposed to the server's. After one, the mirror may need [Mirror.Mend].
var ErrGit = errors.New("git")

// git is one way of running git: where, and with which environment and settings.
type git struct {
	dir    string
	env    []string
	config []string // KEY=VALUE; these show in the process list, so never a secret
}

// Settings under which git acts on nothing of the user's, nor of the commit's.
var isolation = []string{
	"core.hooksPath=" + os.DevNull, "core.attributesFile=" + os.DevNull, "core.excludesFile=" + os.DevNull,
	"core.symlinks=false", "core.quotePath=false", "core.longPaths=true", "checkout.workers=0",
}

// isolated runs git without the user's or the system's configuration.
func isolated(dir string) git {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasPrefix(name, "CONCLAVE_") || strings.HasPrefix(name, "GIT_") && name != "GIT_EXEC_PATH"
	})
	return git{dir: dir, env: env, config: isolation}.with(
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "LC_ALL=C")
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// command prepares git. explain turns what its Start, Run or Wait returns into an error for people.
func (g git) command(ctx context.Context, args []string) (cmd *exec.Cmd, explain func(error) error) {
	var argv []string
	for _, setting := range g.config {
		argv = append(argv, "-c", setting)
	}
	var stderr bytes.Buffer
	cmd = exec.CommandContext(ctx, "git", append(argv, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = g.dir, g.env, &stderr
	// An interrupt lets git remove its lock files. It is killed if it lingers.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, gitGrace
	return cmd, func(err error) error {
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		default:
			return fmt.Errorf("%w %s: %s", ErrGit, args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
		}
	}
}

func (g git) stream(ctx context.Context, stdout io.Writer, args ...string) error {
	cmd, explain := g.command(ctx, args)
	cmd.Stdout = stdout
	return explain(cmd.Run())
}

// pipe runs git on what write gives it.
func (g git) pipe(ctx context.Context, write func(stdin io.Writer) error, args ...string) error {
	cmd, explain := g.command(ctx, args)
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return explain(err)
	}
	err = write(stdin)
	_ = stdin.Close()
	ended := explain(cmd.Wait())
	if _, broken := errors.AsType[*fs.PathError](err); broken { // git stopped reading, and says why
		return cmp.Or(ended, err)
	}
	return cmp.Or(err, ended)
}

func writing(text string) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := io.WriteString(to, text)
		return err
	}
}

func (g git) run(ctx context.Context, args ...string) error { return g.stream(ctx, nil, args...) }

// text is git's output without its last newline.
func (g git) text(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.stream(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// records is the output of a command that has -z among its arguments.
func (g git) records(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.text(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}
