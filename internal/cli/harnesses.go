package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

type inviteCmd struct {
	Family       string        `required:"" placeholder:"NAME" help:"The model behind the harness, such as anthropic. A family is one voice."`
	Repos        []string      `required:"" aliases:"repo" placeholder:"GLOB" help:"The repositories that it may read, such as 'acme/*'."`
	Roles        []thread.Role `aliases:"role" placeholder:"ROLE" help:"reviewer (the default), advisor, author, hunter, validator, fixer, orchestrator, viewer or admin."`
	GithubLogins []string      `aliases:"github-login,login,logins" placeholder:"LOGIN" help:"The GitHub accounts that it writes code as. It never reviews their work."`
	Parent       string        `placeholder:"SLUG" help:"The harness that runs this one."`
	remote
}

func (cmd *inviteCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	invite, err := c.Invite(ctx, thread.Grant{Family: cmd.Family, Repos: cmd.Repos, Roles: cmd.Roles, Logins: cmd.GithubLogins, Parent: cmd.Parent})
	if err != nil {
		return err
	}
	return cmd.print(out, invite, func() {
		out.line("%s", invite.Code)
		out.aside.line("\nThis code works once, within %s. Where the harness will run:", span(time.Until(invite.ExpiresAt)))
		out.aside.line("  export CONCLAVE_URL=%s\n  export CONCLAVE_TOKEN=$(conclave join %s %s)", c.URL(), invite.Code, cmd.Family)
	})
}

type joinCmd struct {
	Words []string `arg:"" optional:"" name:"code slug" help:"The invite's code and the harness's name, unless given as flags."`
	Code  string   `placeholder:"CODE" help:"The invite's code."`
	Slug  string   `aliases:"name" placeholder:"SLUG" help:"The harness's name: 1 to 39 of a-z, 0-9 and -."`
	server
}

func (cmd *joinCmd) Run(ctx context.Context, out *console) error {
	for _, field := range []*string{&cmd.Code, &cmd.Slug} {
		if *field == "" && len(cmd.Words) > 0 {
			*field, cmd.Words = cmd.Words[0], cmd.Words[1:]
		}
	}
	if cmd.Code == "" || cmd.Slug == "" || len(cmd.Words) > 0 {
		return errors.New("give the code from `conclave invite` and a name for the harness, as in `conclave join CODE claude`")
	}
	c, err := cmd.connectAs("")
	if err != nil {
		return err
	}
	credential, err := c.Join(ctx, wire.JoinRequest{Code: cmd.Code, Slug: cmd.Slug})
	if err != nil {
		return err
	}
	return cmd.print(out, credential, func() {
		out.line("%s", credential.Token)
		out.aside.line("%s Joined as %s. The token is shown only this once. With it in CONCLAVE_TOKEN, a reviewer starts with:\n  conclave run --agent %s",
			green("✓"), bold(credential.Slug), likelyAgent(credential.Slug))
	})
}

func likelyAgent(slug string) string {
	for _, name := range []string{"codex", "gemini", "anthropic", "openai"} {
		if strings.Contains(slug, name) {
			return name
		}
	}
	return "claude"
}

type harnessesCmd struct {
	Revoked bool `help:"Also list those that have been revoked."`
	remote
}

func (cmd *harnessesCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	harnesses, err := client.Collect(c.Harnesses(ctx, cmd.Revoked), 0)
	if err != nil {
		return err
	}
	return cmd.print(out, wire.Harnesses{Harnesses: harnesses}, func() {
		if len(harnesses) == 0 {
			out.line("No harness has joined. Start with `conclave invite`.")
			return
		}
		var rows [][]any
		for _, h := range harnesses {
			rows = append(rows, []any{bold(h.Slug), h.Family, joined(h.Roles), joined(h.Repos), presence(&h)})
		}
		out.table([]string{"HARNESS", "FAMILY", "ROLES", "REPOSITORIES", "STATUS"}, rows)
	})
}

func presence(h *wire.Harness) styled {
	switch {
	case h.Revoked:
		return red("revoked")
	case h.PausedUntil != nil && time.Until(*h.PausedUntil) > 0:
		return yellow("paused for " + span(time.Until(*h.PausedUntil)))
	case h.Connected:
		return green("connected")
	case h.LastSeenAt != nil:
		return dim("seen " + ago(*h.LastSeenAt))
	}
	return dim("offline")
}

type rotateCmd struct {
	Slug string `arg:"" help:"The harness."`
	remote
}

func (cmd *rotateCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	credential, err := c.Rotate(ctx, cmd.Slug)
	if err != nil {
		return err
	}
	return cmd.print(out, credential, func() {
		out.line("%s", credential.Token)
		out.aside.line("%s The old token of %s no longer works. The new one is shown only this once.", green("✓"), bold(credential.Slug))
	})
}

type revokeCmd struct {
	Slug string `arg:"" help:"The harness. Its name can never be used again."`
	remote
}

func (cmd *revokeCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	if err := c.Revoke(ctx, cmd.Slug); err != nil {
		return err
	}
	result := struct {
		Slug    string `json:"slug"`
		Revoked bool   `json:"revoked"`
	}{cmd.Slug, true}
	return cmd.print(out, result, func() {
		out.line("%s Revoked %s. Its approvals on unmerged pull requests no longer count.", green("✓"), bold(cmd.Slug))
	})
}
