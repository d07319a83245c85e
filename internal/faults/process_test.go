//go:build linux

package faults

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/internal/testbed"
)

var program string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "conclave-faults-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "conclave")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, "../../cmd/conclave").CombinedOutput(); err != nil {
		fmt.Printf("build the program: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

type settings map[string]string

// replica is `conclave serve`, on a new port each time that it starts.
type replica struct {
	t      *testing.T
	env    settings
	url    atomic.Pointer[string] // nil while it is down
	cmd    *exec.Cmd
	ended  chan struct{}
	killed atomic.Bool

	mu  sync.Mutex
	log []string // its latest lines
}

func newReplica(t *testing.T, sim *githubsim.Sim, own settings) *replica {
	app := sim.App()
	r := &replica{t: t, env: settings{
		"CONCLAVE_LISTEN": "127.0.0.1:0", "CONCLAVE_PUBLIC_URL": "https://conclave.example.com", "CONCLAVE_RATE_LIMIT": "0",
		"CONCLAVE_ADMIN_TOKEN": testbed.AdminToken, "CONCLAVE_DATA_DIR": t.TempDir(), "TMPDIR": t.TempDir(),
		"CONCLAVE_GITHUB_URL": sim.URL(), "CONCLAVE_GITHUB_APP_ID": strconv.FormatInt(app.ID, 10),
		"CONCLAVE_GITHUB_PRIVATE_KEY": string(app.PEM()), "CONCLAVE_GITHUB_WEBHOOK_SECRET": app.WebhookSecret,
	}}
	maps.Copy(r.env, own)
	t.Cleanup(func() {
		if r.kill(); t.Failed() {
			t.Logf("the end of a replica's log:\n%s", r.lastLines())
		}
	})
	return r
}

// start keeps trying, as a supervisor would: a server does not start while its store is down.
func (r *replica) start() *replica {
	storetest.Eventually(r.t, "a replica has started", r.launch)
	return r
}

func (r *replica) launch() (serving bool) {
	cmd, ended, up := exec.Command(program, "serve"), make(chan struct{}), make(chan struct{})
	for name, value := range r.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	stderr, err := cmd.StderrPipe()
	simtest.OK(r.t, err)
	simtest.OK(r.t, cmd.Start())
	r.cmd, r.ended = cmd, ended
	r.killed.Store(false)
	go func() {
		defer close(ended)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if url := r.note(lines.Text()); url != "" {
				r.url.Store(&url)
				close(up)
			}
		}
		if err := cmd.Wait(); r.url.Swap(nil) != nil && !r.killed.Load() {
			r.t.Errorf("a replica ended by itself (%v):\n%s", err, r.lastLines())
		}
	}()
	select {
	case <-up:
		return true
	case <-ended:
		return false
	}
}

// note keeps a line of the log, and returns the server's address if the line announces it.
func (r *replica) note(line string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log[max(len(r.log)-20, 0):], line)
	var entry struct{ Level, Msg, URL string }
	_ = json.Unmarshal([]byte(line), &entry) // a refusal to start is plain text
	if entry.Msg == "a request failed" || strings.Contains(line, "panic") {
		r.t.Errorf("a replica met a fault of its own: %s", line)
	}
	if entry.Msg == "serving" {
		return entry.URL
	}
	return ""
}

func (r *replica) lastLines() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.log, "\n")
}

func (r *replica) address() string { return *r.url.Load() }

// kill is kill -9.
func (r *replica) kill() {
	if r.cmd != nil {
		r.killed.Store(true)
		r.url.Store(nil)
		_ = r.cmd.Process.Kill()
		<-r.ended
	}
}

// limitFiles fails every write past that many bytes of a file, as a full disk would, until it is undone.
func (r *replica) limitFiles(bytes uint64) (undo func()) {
	var was unix.Rlimit
	simtest.OK(r.t, unix.Prlimit(r.cmd.Process.Pid, unix.RLIMIT_FSIZE, nil, &was))
	simtest.OK(r.t, unix.Prlimit(r.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: was.Max}, nil))
	return func() { simtest.OK(r.t, unix.Prlimit(r.cmd.Process.Pid, unix.RLIMIT_FSIZE, &was, nil)) }
}

// peakMemory is the most that the process has had resident, in bytes.
func (r *replica) peakMemory() (bytes int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.cmd.Process.Pid))
	simtest.OK(r.t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &bytes)
	simtest.OK(r.t, err)
	return bytes << 10
}
