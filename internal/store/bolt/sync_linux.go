package bolt

import (
	"os"
	"syscall"
)

// syncData leaves out the file's times, which would cost a second write.
func syncData(f *os.File) error {
	return os.NewSyscallError("fdatasync", syscall.Fdatasync(int(f.Fd()))) //nolint:gosec // a descriptor fits an int
}
