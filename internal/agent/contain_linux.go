package agent

import (
	"crypto/rand"
	"os/exec"
	"slices"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// maxSweeps bounds the chase after processes that fork while they are being killed.
const maxSweeps = 20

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
			if !killMarked(mark, born) {
				return
			}
		}
	}, nil
}

// killMarked reports whether it found any. It looks only at processes that are young enough to be the command's.
func killMarked(mark string, born uint64) (found bool) {
	all, _ := procfs.AllProcs() // without /proc the process group is all that there is to go by
	ours, _ := unix.Getsid(0)
	for _, p := range all {
		// No process can join an existing session, so the command's are in neither the kernel's nor ours.
		if session, err := unix.Getsid(p.PID); err == nil && (session == 0 || session == ours) {
			continue
		}
		if stat, err := p.Stat(); err != nil || stat.Starttime < born {
			continue
		}
		if env, _ := p.Environ(); slices.Contains(env, mark) {
			_ = syscall.Kill(p.PID, syscall.SIGKILL)
			found = true
		}
	}
	return found
}

func startTime(pid int) uint64 {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	stat, _ := p.Stat()
	return stat.Starttime
}
