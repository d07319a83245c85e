package agent_test

import (
	"syscall"
	"testing"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/agent/standin"
	"github.com/conclave/conclave/thread"
)

func TestACommandCannotReadItsParentsEnvironment(t *testing.T) {
	t.Parallel()
	command := `[ "$(id -u)" = 0 ] || ! cat /proc/$PPID/environ >/dev/null && ` + approve // root reads everything
	if _, err := agent.Exec(command, agent.Options{}).Run(t.Context(), standin.Task(t, thread.KindReview, nil)); err != nil {
		t.Error(err)
	}
	if dumpable, _, _ := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_GET_DUMPABLE, 0, 0); dumpable != 0 {
		t.Error("this process is open to the others of its user")
	}
}
