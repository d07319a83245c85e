package checkout

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const gitGrace = 2 * time.Second

// git is one way of running git: where, and with which environment and settings.
type git struct {
	dir    string
	env    []string
	config []string // KEY=VALUE; these show in the process list, so never a secret
	stdin  string
}

// Settings under which git acts on nothing of the user's, nor of the commit's.
var isolation = []string{
	"core.hooksPath=" + os.DevNull, "core.attributesFile=" + os.DevNull, "core.excludesFile=" + os.DevNull,
	"core.symlinks=false", "core.quotePath=false", "core.longPaths=true", "checkout.workers=0",
	"protocol.version=2", "http.followRedirects=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=300",
	"gc.autoDetach=false", "maintenance.autoDetach=false",
}

// Of git's variables, only those that say where git and its certificates are reach it.
var keptVariables = []string{"GIT_EXEC_PATH", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH"}

// isolated runs git without the user's or the system's configuration.
func isolated(dir string) git {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return name == "SSH_ASKPASS" || strings.HasPrefix(name, "CONCLAVE_") || strings.HasPrefix(name, "GIT_") && !slices.Contains(keptVariables, name)
	})
	return git{dir: dir, env: env, config: isolation}.with(
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// feeding gives git the paths on its standard input, each ended by NUL.
func (g git) feeding(paths []string) git {
	g.stdin = strings.Join(paths, "\x00") + "\x00"
	return g
}

func (g git) stream(ctx context.Context, stdout io.Writer, args ...string) error {
	var argv []string
	for _, setting := range g.config {
		argv = append(argv, "-c", setting)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append(argv, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.dir, g.env, strings.NewReader(g.stdin), stdout, &stderr
	// An interrupt lets git remove its lock files. It is killed if it lingers.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, gitGrace
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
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
