package agent

import (
	"fmt"
	"os/exec"

	"golang.org/x/sys/windows"
)

// startContained starts a command in a job object, which its children join. sweep ends the job.
func startContained(cmd *exec.Cmd) (sweep func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	sweep = func() {
		_ = windows.TerminateJobObject(job, 1)
		_ = windows.CloseHandle(job)
	}
	if err := cmd.Start(); err != nil {
		sweep()
		return nil, err
	}
	var joinErr error
	err = cmd.Process.WithHandle(func(process uintptr) { joinErr = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err != nil || joinErr != nil {
		_ = cmd.Process.Kill() // it must not run uncontained; the caller sees it fail
	}
	return sweep, nil
}
