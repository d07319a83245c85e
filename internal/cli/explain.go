package cli

import (
	"context"
	"errors"

	"github.com/alecthomas/kong"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/thread"
)

// explain prints an error and, where its text does not say so, what to do about it.
func explain(out *console, err error) {
	if errors.Is(err, context.Canceled) {
		out.line("conclave: interrupted")
		return
	}
	out.block("", "conclave: "+err.Error())
	if advice := advise(err); advice != "" {
		out.line("%s", dim(advice))
	}
}

func advise(err error) string {
	if usage, ok := errors.AsType[*kong.ParseError](err); ok {
		if command := usage.Context.Selected(); command != nil {
			return "See `" + command.FullPath() + " --help`."
		}
		return "See `conclave --help`."
	}
	if _, ok := errors.AsType[*client.UnreachableError](err); ok {
		return "Check that the server is running, and that CONCLAVE_URL is its address."
	}
	if thread.CodeOf(err) == thread.Unauthenticated {
		return "Check CONCLAVE_TOKEN: it must be this server's admin token, or one from `conclave join` that has not been rotated or revoked."
	}
	return ""
}
