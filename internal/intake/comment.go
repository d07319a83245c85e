package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/command"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/thread"
	"github.com/conclave/conclave/webhook"
)

// The reactions that acknowledge a comment.
const (
	obeyed   = "+1"
	passedOn = "eyes"
)

// commented takes a comment's commands to its thread or, if it has none, its reply to a finding.
func (in *Intake) commented(ctx context.Context, repo *repos.Repo, c *webhook.Comment) error {
	commands, unreadable := command.Parse(c.Body)
	commanding := !c.Author.Bot && (len(commands) > 0 || unreadable != nil)
	if !commanding && c.InReplyTo == 0 {
		return nil
	}
	r := &request{Intake: in, repo: repo, number: c.Pull, login: c.Author.Login}
	r.receipt = publish.Receipt{Source: fmt.Sprint("comment-", c.ID), Comment: c.ID}
	if c.Inline {
		r.receipt.Source, r.receipt.Conversation = "inline-"+r.receipt.Source, cmp.Or(c.InReplyTo, c.ID)
	}
	if !commanding {
		return r.count(ctx, func() error { return r.reply(ctx, c) })
	}
	if slices.ContainsFunc(commands, func(c command.Command) bool { return c.Verb == command.Help }) {
		r.receipt.Answer = render.Help
	}
	if unreadable == nil && !slices.ContainsFunc(commands, func(c command.Command) bool { return c.Verb != command.Help }) {
		return r.count(ctx, func() error { return r.answer(ctx) })
	}
	r.receipt.Reaction = obeyed
	return r.count(ctx, func() error {
		return r.rule(ctx, func(tx *reviews.Tx, m consensus.Maintainer) error {
			for _, one := range commands {
				if err := r.obey(ctx, tx, m, one, c.InReplyTo); err != nil {
					return err
				}
			}
			return unreadable
		})
	})
}

func (r *request) obey(ctx context.Context, tx *reviews.Tx, m consensus.Maintainer, c command.Command, inReplyTo int64) error {
	switch c.Verb {
	case command.Review:
		return r.Reviews.Restart(ctx, tx, m, c.SHA, c.Reason)
	case command.Override:
		return consensus.Overrule(tx.Thread, m, c.SHA, c.Reason, tx.Roster, tx.Now)
	case command.Dismiss:
		if len(c.Findings) == 0 {
			finding, err := r.Publisher.FindingAt(ctx, r.repo, tx.Thread, inReplyTo)
			if err != nil || finding == "" {
				return cmp.Or(err, thread.Refuse(thread.Invalid, "name the findings to dismiss, such as F1, or reply to one"))
			}
			c.Findings = []string{finding}
		}
		return consensus.Dismiss(tx.Thread, m, c.Findings, c.Reason, tx.Roster, tx.Now)
	}
	return nil
}

// reply passes the word of the author or a maintainer on to the reviewers. Anybody else just takes part in a
// conversation, and is left alone.
func (r *request) reply(ctx context.Context, c *webhook.Comment) error {
	_, err := r.Reviews.Update(ctx, nil, r.threadID(), func(tx *reviews.Tx) error {
		finding, err := r.Publisher.FindingAt(ctx, r.repo, tx.Thread, c.InReplyTo)
		if err != nil || finding == "" {
			return cmp.Or(err, errNotForUs)
		}
		// Nobody answers on a closed finding, so a reaction would promise too much.
		if r.receipt.Reaction = ""; consensus.Judge(tx.Thread, tx.Now).Gate.Findings[tx.FindingIndex(finding)].Status == gate.Open {
			r.receipt.Reaction = passedOn
		}
		if err := r.addReply(ctx, tx, finding, c.Body); errors.Is(err, errNotForUs) {
			r.receipt.Reaction = ""
		} else if err != nil {
			return err
		}
		return r.Publisher.Acknowledge(ctx, tx, r.receipt)
	})
	return err
}

func (r *request) addReply(ctx context.Context, tx *reviews.Tx, finding, body string) error {
	for _, slug := range tx.Roster.WritingAs(strings.ToLower(r.login)) {
		if h := tx.Roster.Harnesses[slug]; !h.Revoked && h.Covers(tx.Pull.Repo) && consensus.CheckAuthor(tx.Thread, h) == nil {
			return consensus.ReplyAsAuthor(tx.Thread, h, finding, body, tx.Roster, tx.Now)
		}
	}
	if author := strings.EqualFold(r.login, tx.Pull.Author) && tx.Roster.IsPerson(r.login); !author {
		if err := r.vet(ctx, tx); err != nil || !r.receipt.Trusted {
			return cmp.Or(err, errNotForUs)
		}
	}
	return consensus.Reply(tx.Thread, r.login, finding, body, tx.Now)
}
