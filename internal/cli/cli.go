// Package cli is conclave's command line: its grammar, what each command prints, and its exit codes.
//
// A command is a field of root with a Run method, which may ask for a context.Context, a *console and the
// buildVersion. It prints only through the console, which keeps other people's text from driving the terminal.
package cli

import (
	"context"
	"errors"
	"io"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type root struct {
	Review reviewCmd `cmd:"" group:"Reviewing" help:"Review the working tree with the agents on this machine. It needs no server."`
	Runner runCmd    `cmd:"" name:"run" group:"Reviewing" help:"Be a harness: take turns from a server, and have an agent do them."`
	Wait   waitCmd   `cmd:"" group:"Reviewing" help:"Wait for the verdict on a pull request, and print its open findings."`
	Policy policyCmd `cmd:"" group:"Reviewing" help:"Check a policy file."`

	Invite    inviteCmd    `cmd:"" group:"Harnesses" help:"Make a single-use code with which a harness can join."`
	Join      joinCmd      `cmd:"" group:"Harnesses" help:"Spend an invite, and get a harness's token."`
	Harnesses harnessesCmd `cmd:"" group:"Harnesses" help:"List the harnesses that have joined."`
	Rotate    rotateCmd    `cmd:"" group:"Harnesses" help:"Replace a harness's token."`
	Revoke    revokeCmd    `cmd:"" group:"Harnesses" help:"Remove a harness for good, and void its approvals."`

	Threads  threadsCmd  `cmd:"" group:"Pull requests" help:"List pull requests and where each stands."`
	Show     showCmd     `cmd:"" group:"Pull requests" help:"Show a pull request's reviews, findings and votes."`
	Announce announceCmd `cmd:"" group:"Pull requests" help:"Put pull requests under review, such as those older than the installation."`
	Reply    replyCmd    `cmd:"" group:"Pull requests" help:"Answer a finding, as the author."`
	Fix      fixCmd      `cmd:"" group:"Pull requests" help:"Record that a commit fixes findings, as the author."`
	Place    placeCmd    `cmd:"" group:"Pull requests" help:"Reserve the next review for a harness."`
	Dismiss  dismissCmd  `cmd:"" group:"Pull requests" help:"Close a finding for good, with a reason."`
	Override overrideCmd `cmd:"" group:"Pull requests" help:"Turn one head green without consensus, on the record."`
	Restart  restartCmd  `cmd:"" group:"Pull requests" help:"Start a fresh round: lift an escalation, or admit an outsider's head."`

	Hunt    huntCmd    `cmd:"" group:"Hunts" help:"Search a repository for defects, and file those that a second harness confirms."`
	Report  reportCmd  `cmd:"" group:"Hunts" help:"Show what became of hunted findings, first those that need a person."`
	Finding findingCmd `cmd:"" group:"Hunts" help:"Retry a finding that is an error, or release one that is held."`

	Demo   demoCmd   `cmd:"" group:"Server" help:"See conclave at work, with a simulated GitHub and scripted reviewers."`
	Setup  setupCmd  `cmd:"" group:"Server" help:"Register the GitHub App, and store its credentials for the server."`
	Doctor doctorCmd `cmd:"" group:"Server" help:"Look for what would keep a check from turning green."`
	Serve  serveCmd  `cmd:"" group:"Server" help:"Run the server."`
	Halt   haltCmd   `cmd:"" group:"Server" help:"Stop all turns and green checks, on one repository or everywhere."`
	Resume resumeCmd `cmd:"" group:"Server" help:"Lift a halt."`
	Audit  auditCmd  `cmd:"" group:"Server" help:"Check the record."`
	Export exportCmd `cmd:"" group:"Server" help:"Take a backup from a running server."`
	Import importCmd `cmd:"" group:"Server" help:"Load a backup into an empty store, embedded or Redis."`
	Prune  pruneCmd  `cmd:"" group:"Server" help:"Count or remove the threads of pull requests closed before a date."`

	Version    versionCmd    `cmd:"" help:"Print the version."`
	Completion completionCmd `cmd:"" help:"Print the script that completes commands in a shell."`

	VersionFlag kong.VersionFlag `name:"version" hidden:""`
}

// exitStatus is an error that the command has already explained.
type exitStatus int //nolint:errname // it is a status first

const (
	exitNo    exitStatus = 1 // the command worked, and the answer is no
	exitError exitStatus = 2
)

func (exitStatus) Error() string { return "the command has said why it failed" }

// Main runs one command line and returns its exit code. An empty version is taken from the build.
func Main(ctx context.Context, version string, args []string, stdout, stderr io.Writer) int {
	out, build := newConsole(stdout, stderr), resolveVersion(version)
	answered := false // by --help, --version or completion, after which kong would carry on
	parser := kong.Must(&root{},
		kong.Name("conclave"),
		kong.Description("Independent AI reviewers take turns on a pull request, and turn one check green only when they agree."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, NoExpandSubcommands: true}),
		kong.Vars{"version": "conclave " + string(build)},
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { answered = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(out, build),
	)
	if kongplete.Complete(parser); answered {
		return 0
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if answered {
		return 0
	}
	if err == nil {
		err = command.Run()
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		explain(out.aside, err)
		return int(exitError)
	}
	return 0
}

// answer is the error of a command whose exit code says yes or no, unless printing the answer failed.
func answer(yes bool, printing error) error {
	if printing == nil && !yes {
		return exitNo
	}
	return printing
}
