package agent

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
)

const (
	maxOutput = 64 << 20
	maxStderr = 64 << 10
	// drainTime is how long a pipe may stay open once every process within reach is dead.
	drainTime = 5 * time.Second
)

var errTooMuchOutput = fmt.Errorf("it wrote more than %d MB", maxOutput>>20)

// process is one run of a program in the checkout.
type process struct {
	args  []string
	dir   string
	env   []string
	stdin string
}

// outcome is how a process ended by itself.
type outcome struct {
	stdout []byte
	stderr []byte // the end of it
	state  *os.ProcessState
}

// failure is nil after exit code 0.
func (o outcome) failure() error {
	if o.state.Success() {
		return nil
	}
	return fmt.Errorf("%s: %s", o.state, excerpt(string(o.stderr)))
}

// unreadable explains output that is not in the program's own format.
func (o outcome) unreadable() error {
	return fmt.Errorf("it gave no result (%s): %s", o.state, excerpt(string(o.stdout)+" "+string(o.stderr)))
}

// run fails only if the process could not start or had to be stopped. Either way, all that it started is killed.
func (p process) run(ctx context.Context) (outcome, error) {
	program, err := exec.LookPath(p.args[0])
	if err != nil {
		return outcome{}, fmt.Errorf("%w: %w", ErrSetup, err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capped{full: func() { stop(errTooMuchOutput) }}, &tail{}
	cmd := exec.CommandContext(ctx, program, p.args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = p.dir, p.env, strings.NewReader(p.stdin), time.Second
	err = runAndSweep(cmd, stdout, stderr)
	if ctx.Err() != nil {
		return outcome{}, fmt.Errorf("stopped: %w", context.Cause(ctx))
	}
	if cmd.ProcessState == nil {
		return outcome{}, fmt.Errorf("start %s: %w", p.args[0], err)
	}
	return outcome{stdout: stdout.kept.Bytes(), stderr: stderr.kept, state: cmd.ProcessState}, nil
}

// runAndSweep owns the output pipes, because exec would wait for a background child to close them before the sweep.
func runAndSweep(cmd *exec.Cmd, stdout, stderr io.Writer) error {
	outPipe, finishOut, err := pipeTo(stdout)
	if err != nil {
		return err
	}
	defer finishOut()
	errPipe, finishErr, err := pipeTo(stderr)
	if err != nil {
		return err
	}
	defer finishErr()
	cmd.Stdout, cmd.Stderr = outPipe, errPipe

	runtime.LockOSThread() // Linux ties the signal for a parent's death to the thread that started the child
	defer runtime.UnlockOSThread()
	sweep, err := startContained(cmd)
	if err != nil {
		return err
	}
	defer sweep()
	return cmd.Wait()
}

// pipeTo copies a new pipe to w until finish returns.
func pipeTo(w io.Writer) (pipe *os.File, finish func(), err error) {
	source, pipe, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(w, source) }) // neither writer fails, and a closed pipe is the end
	return pipe, func() {
		pipe.Close()
		giveUp := time.AfterFunc(drainTime, func() { source.Close() })
		copying.Wait()
		giveUp.Stop()
		source.Close()
	}, nil
}

// capped keeps up to maxOutput bytes, and calls full when there are more.
type capped struct {
	kept bytes.Buffer
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	if c.kept.Len()+len(p) > maxOutput {
		c.full()
		return len(p), nil
	}
	return c.kept.Write(p)
}

// tail keeps at least the last maxStderr bytes.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > 2*maxStderr {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-maxStderr:]...)
	}
	return len(p), nil
}
