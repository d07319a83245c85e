//go:build unix && !linux

package agent

import (
	"os/exec"
	"syscall"
)

// startContained starts a command in a session of its own, away from the terminal. sweep kills its process group.
func startContained(cmd *exec.Cmd) (sweep func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }, nil // the group may be gone
}
