// Command conclave is the server, its clients and the harness runner, in one binary.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/conclave/conclave/internal/cli"
)

// version is set at release, by -ldflags "-X main.version=…".
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Main(ctx, version, os.Args[1:], os.Stdout, os.Stderr))
}
