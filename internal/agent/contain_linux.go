package agent

import (
	"crypto/rand"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	// maxSweeps bounds the chase after processes that fork or exec while they are being killed.
	maxSweeps = 20
	execPause = 10 * time.Millisecond
)

// startContained starts a command in a session of its own, away from the terminal. sweep kills its process group, and
// then the daemons that left the group, which it knows by a mark that they inherited.
func startContained(cmd *exec.Cmd) (sweep func(), err error) {
	// The command runs as our user, who could otherwise read the token in our environment or memory through /proc.
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0); errno != 0 {
		return nil, errno
	}
	mark := "AGENT_RUN_ID=" + rand.Text()
	cmd.Env = append(cmd.Env, mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	born := startTime(cmd.Process.Pid)
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group may be gone
		for range maxSweeps {
			if found, unsure := killMarked(mark, born); unsure {
				time.Sleep(execPause)
			} else if !found {
				return
			}
		}
	}, nil
}

// killMarked reports whether it found any, and whether it could not tell of some. It looks only at processes that are
// young enough to be the command's.
func killMarked(mark string, born uint64) (found, unsure bool) {
	all, _ := procfs.AllProcs() // without /proc the process group is all that there is to go by
	ours, _ := unix.Getsid(0)
	for _, p := range all {
		// No process can join an existing session, so the command's are in neither the kernel's nor ours.
		if session, err := unix.Getsid(p.PID); err == nil && (session == 0 || session == ours) {
			continue
		}
		if stat, err := p.Stat(); err != nil || stat.Starttime < born || stat.State == "Z" {
			continue
		}
		// An exec cuts a reading short, and then leaves the environment empty for a moment.
		first, _ := p.Environ()
		second, err := p.Environ()
		if slices.Contains(first, mark) || slices.Contains(second, mark) {
			_ = syscall.Kill(p.PID, syscall.SIGKILL)
			found = true
		} else if err == nil && len(second) == 0 {
			unsure = true
		}
	}
	return found, unsure
}

func startTime(pid int) uint64 {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	stat, _ := p.Stat()
	return stat.Starttime
}
