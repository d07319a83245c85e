package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pkg/browser"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/setup"
	"github.com/conclave/conclave/thread"
)

type setupCmd struct {
	Org       *string `placeholder:"NAME" help:"The organisation that will own the App; empty for your own account."`
	PublicURL string  `env:"CONCLAVE_PUBLIC_URL" placeholder:"URL" help:"Where GitHub can reach the server."`
	Polling   bool    `help:"There is no such address: the server polls GitHub."`
	Trigger   string  `enum:",all,label" default:"" placeholder:"all|label" help:"Review every pull request, or only labelled ones."`
	Name      string  `help:"The App's name, which GitHub lets you change."`
	GitHubURL string  `name:"github-url" env:"CONCLAVE_GITHUB_URL" placeholder:"URL" help:"An Enterprise Server, in place of github.com."`
	DataDir   string  `env:"CONCLAVE_DATA_DIR" placeholder:"conclave-data" help:"Where the credentials go, and the server looks for them."`
	Listen    string  `default:"127.0.0.1:0" help:"The address of the set-up page."`
	NoBrowser bool    `help:"Only print the page's address."`
}

func (cmd *setupCmd) Run(ctx context.Context, out *console) error {
	answers, err := cmd.ask(ctx, out, os.Stdin)
	if err != nil {
		return err
	}
	flow, err := setup.Start(ctx, answers)
	if err != nil {
		return err
	}
	defer flow.Close(ctx)
	out.line("\nOpen this page to register the App:\n  %s", flow.URL)
	if !cmd.NoBrowser {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		go browser.OpenURL(flow.URL) //nolint:errcheck // the address is printed; some browsers never return
	}
	registered, err := flow.Registered(ctx)
	if err != nil {
		return err
	}
	out.line("%s Registered %s. Its credentials are in %s; guard that file like a password.", green("✓"), bold(registered.Slug), setup.Path(answers.DataDir))
	out.line("\nNow install it on the repositories to review:\n  %s", registered.InstallURL())
	account, err := registered.Installed(ctx)
	if err == nil {
		out.line("%s Installed on %s.", green("✓"), bold(account))
	}
	nextSteps(out, answers, cmp.Or(account, answers.Organization, "OWNER"))
	if err != nil {
		return fmt.Errorf("the App is registered, but not yet installed: %w", err)
	}
	return nil
}

// ask asks what no flag has answered. The end of the input takes the defaults.
func (cmd *setupCmd) ask(ctx context.Context, out *console, in io.Reader) (setup.Answers, error) {
	lines := bufio.NewScanner(in)
	ask := func(question string) string {
		out.write(question + " ")
		typed := make(chan string, 1)
		go func() { // a read from the terminal cannot be interrupted
			lines.Scan()
			typed <- strings.TrimSpace(lines.Text())
		}()
		select {
		case answer := <-typed:
			return answer
		case <-ctx.Done():
			return ""
		}
	}
	a := setup.Answers{
		GitHubURL: cmp.Or(cmd.GitHubURL, app.DefaultGitHubURL), Name: cmd.Name, DataDir: cmp.Or(cmd.DataDir, app.DefaultDataDir),
		LocalURL: app.LocalURL(cmp.Or(os.Getenv("CONCLAVE_LISTEN"), app.DefaultListen)), Listen: cmd.Listen,
	}
	if cmd.Org == nil {
		cmd.Org = new(ask("Which organisation will own the App? [Enter for your own account]"))
	}
	a.Organization = strings.TrimPrefix(*cmd.Org, "@")
	if a.PublicURL = cmd.PublicURL; cmd.Polling {
		a.PublicURL = ""
	} else if a.PublicURL == "" && ctx.Err() == nil {
		a.PublicURL = ask("At which public address can GitHub reach the server? [Enter for none: it will poll]")
	}
	if cmd.Trigger == "" && ctx.Err() == nil {
		cmd.Trigger = cmp.Or(ask("Review all pull requests, or only those with a label? [all/label, Enter for all]"), thread.TriggerAll)
	}
	if err := cmp.Or(ctx.Err(), thread.OneOf("the answer", &cmd.Trigger, []string{thread.TriggerAll, thread.TriggerLabel})); err != nil {
		return a, err
	}
	a.OnlyLabelled = cmd.Trigger == thread.TriggerLabel
	return a, nil
}

func nextSteps(out *console, a setup.Answers, account string) {
	serve := "conclave serve"
	if a.DataDir != app.DefaultDataDir {
		serve += " --data-dir '" + strings.ReplaceAll(a.DataDir, "'", `'\''`) + "'"
	}
	out.line("\n%s Start the server. Its first start prints the admin token.\n     %s", bold("1."), serve)
	out.line("%s Start two reviewers of different families. To start one again, get its token from `conclave rotate SLUG`.", bold("2."))
	out.line("     export CONCLAVE_URL=%s CONCLAVE_TOKEN=THE_ADMIN_TOKEN", cmp.Or(a.PublicURL, a.LocalURL))
	for _, r := range [][2]string{{"anthropic", "claude"}, {"openai", "codex"}} {
		out.line(`     CONCLAVE_TOKEN=$(conclave join "$(conclave invite --family %s --repos '%s/*')" %s) conclave run --agent %[3]s &`, r[0], account, r[1])
	}
	if a.OnlyLabelled {
		out.line("%s Give a pull request the label %q. `conclave doctor` says if anything is amiss.", bold("3."), thread.DefaultPolicy().Label)
	} else {
		out.line("%s Open a pull request, or push to one. `conclave doctor` says if anything is amiss.", bold("3."))
	}
	out.line("%s Make the check required: in the repository's Settings, under Rules, turn on \"Require status checks to pass\",", bold("4."))
	out.line("   add %s, and choose this App as its source, so that no namesake can satisfy it.", bold(publish.CheckName))
}
