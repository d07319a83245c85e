// Package rig runs what the benchmarks measure: the real binary, its peers and Redis as processes on one core, and a
// GitHub mock and HTTP clients in this process, on the others.
//
// Everything listens on loopback and lives in one temporary folder. CPU time and memory are read from /proc, and are
// zero where there is none.
package rig

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// The credentials of every server here.
const (
	AppID      = 7
	Secret     = "the-webhook-secret-of-the-benchmarks" //nolint:gosec // made up
	AdminToken = "the-admin-token-of-the-benchmarks"
)

// Rig is what a whole run shares. The working directory must be bench/.
type Rig struct {
	Dir      string
	Binary   string // conclave
	Profiles string // where CPU profiles go; empty for none
	Core     string // of the servers; empty if nothing is pinned

	key []byte
}

// New builds conclave, unless a binary is given.
func New(ctx context.Context, binary string) (*Rig, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	r := &Rig{Binary: binary, key: pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})}
	if r.Dir, err = os.MkdirTemp("", "conclave-bench-"); err != nil {
		return nil, err
	}
	if binary == "" {
		r.Binary = filepath.Join(r.Dir, "conclave")
		if err := build(ctx, "..", r.Binary, "./cmd/conclave"); err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

// Close removes the folder.
func (r *Rig) Close() { _ = os.RemoveAll(r.Dir) }

// BuildPeers gets the peers from their registries.
func (r *Rig) BuildPeers(ctx context.Context) error {
	if err := build(ctx, ".", filepath.Join(r.Dir, "asynq"), "./peers/asynq"); err != nil {
		return err
	}
	_, err := Output(exec.CommandContext(ctx, "npm", "install", "--prefix", "peers", "--no-save", "--no-audit", "--no-fund"))
	return err
}

func build(ctx context.Context, dir, binary, pkg string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", binary, pkg)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0") // as a release is built
	_, err := Output(cmd)
	return err
}

// Output runs a command to its end.
func Output(cmd *exec.Cmd) (string, error) {
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, &complaint)
	}
	return strings.TrimSpace(string(out)), nil
}

// Pin keeps one core for the servers and moves this process to the rest, where there are two and taskset.
func (r *Rig) Pin(ctx context.Context) error {
	cores := status(os.Getpid()).CpusAllowedList
	if path, _ := exec.LookPath("taskset"); path == "" || len(cores) < 2 {
		return nil
	}
	var names []string
	for _, core := range cores {
		names = append(names, strconv.FormatUint(core, 10))
	}
	last := len(names) - 1
	r.Core = names[last]
	runtime.GOMAXPROCS(last)
	_, err := Output(exec.CommandContext(ctx, "taskset", "-a", "-p", "-c", strings.Join(names[:last], ","), strconv.Itoa(os.Getpid())))
	return err
}

// Command is a program on the servers' core, with none of the caller's settings but PATH and TMPDIR.
func (r *Rig) Command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	if r.Core != "" {
		args = append([]string{"taskset", "-c", r.Core}, args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(), "HOME=" + r.Dir}, env...)
	return cmd
}

func status(pid int) procfs.ProcStatus {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStatus{}
	}
	s, _ := proc.NewStatus() // zero if unreadable
	return s
}
