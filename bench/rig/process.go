package rig

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
)

// patience is how long anything may take before the run fails.
const patience = 5 * time.Minute

// Process is a server that listens on Addr.
type Process struct {
	Addr string

	cmd   *exec.Cmd
	ended chan struct{}
}

// start runs cmd, with its output in a file in dir, and waits until it listens.
func start(ctx context.Context, cmd *exec.Cmd, dir, port string) (*Process, error) {
	log, err := os.Create(filepath.Join(dir, port+".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Addr: loopback(port), cmd: cmd, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it ends by being killed
		close(p.ended)
	}()
	err = Until(ctx, cmd.String()+" listens", func() (bool, error) {
		select {
		case <-p.ended:
			said, _ := os.ReadFile(log.Name())
			return false, fmt.Errorf("it ended: %s", said)
		default:
		}
		conn, refused := new(net.Dialer).DialContext(ctx, "tcp", p.Addr)
		return refused == nil && conn.Close() == nil, nil
	})
	if err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *Process) stop() {
	if p != nil {
		_ = p.cmd.Process.Kill() // it may have ended
		<-p.ended
	}
}

// Usage is the CPU time that a process has taken, and the most memory that it has held, mapped files included.
type Usage struct {
	CPU  time.Duration
	Peak uint64
}

// Usage is zero for a nil Process.
func (p *Process) Usage() Usage {
	if p == nil {
		return Usage{}
	}
	return UsageOf(p.cmd.Process.Pid)
}

// UsageOf reads any process.
func UsageOf(pid int) Usage {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}
	}
	stat, _ := proc.Stat() // zero if unreadable
	return Usage{CPU: time.Duration(stat.CPUTime() * float64(time.Second)), Peak: status(pid).VmHWM}
}

// Until polls for something that gives no signal.
func Until(ctx context.Context, what string, holds func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for began := time.Now(); ; {
		done, err := holds()
		if done {
			return nil
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("wait until %s: %w", what, err)
		}
		time.Sleep(time.Millisecond + time.Since(began)/100)
	}
}

func loopback(port string) string { return net.JoinHostPort("127.0.0.1", port) }

// freePorts holds them all before it lets one go, so that they differ.
func freePorts(ctx context.Context) (ports [3]string, err error) {
	for i := range ports {
		l, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback("0"))
		if err != nil {
			return ports, err
		}
		defer l.Close()
		ports[i] = strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
