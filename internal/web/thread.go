package web

import (
	"errors"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// textBudget bounds the long texts on one page, which all pass through Markdown.
const textBudget = 256 << 10

type threadView struct {
	threadRow
	PullURL, Advice, Problem string
	Approvals, Quorum, Turns int
	Usage                    thread.Usage
	Families                 []column
	Findings                 []*findingView
	Timeline                 timeline

	MayOverride, MayRestart bool
	RestartLabel            string
}

var errNoThread = thread.Refuse(thread.NotFound,
	"there is no such thread in the repositories that you can read; if you have just been given access, it shows within three minutes")

func (c *Console) threadPage(v *visit) error {
	ctx := v.Context()
	j, err := c.Reviews.Read(ctx, v.viewer.Caller, v.pathPart("id"))
	if errors.Is(err, reviews.ErrNoThread) {
		return errNoThread
	}
	if err == nil {
		err = c.Reviews.FillUpTo(ctx, j.Thread, textBudget)
	}
	if err != nil {
		return err
	}
	mayRule := v.viewer.MayRule(j.Pull.RepoID) && j.State != consensus.Closed
	view := &threadView{
		threadRow: rowOf(j), PullURL: thread.PullURL(c.GitHub.WebURL(), j.Pull.Repo, j.Pull.Number),
		Advice: render.Advice(j.Thread, j.Judgement, j.Roster.Roster), Approvals: len(j.Approvals), Quorum: j.Terms.Quorum,
		Turns: len(j.Reviews), MayOverride: mayRule && !j.Green(), MayRestart: mayRule, RestartLabel: "Review again",
	}
	if j.Reason == consensus.NeedsMaintainer {
		view.RestartLabel = "Admit for review"
	}
	for _, r := range j.Reviews {
		if r.Usage != nil {
			view.Usage.Add(*r.Usage)
		}
	}
	view.Families = columnsOf(j.Thread)
	view.Findings = c.findingsOf(j, view.Families, mayRule)
	c.addCode(ctx, &j.Pull, view.Findings)
	if view.Problem, err = c.Reviews.Problem(ctx, j); err != nil {
		return err
	}
	if view.Timeline, err = c.timelineOf(v, j); err != nil {
		return err
	}
	return c.show(v, page{template: "thread", Title: j.Pull.Title, Tab: "threads", Live: j.ID(), View: view})
}

func (c *Console) dismiss(v *visit) error {
	_, err := c.Reviews.Dismiss(v.Context(), v.viewer.Caller, v.pathPart("id"), v.pathPart("fid"), wire.DismissRequest{Reason: v.field("reason")})
	return c.ruled(v, "dismissed", err)
}

func (c *Console) override(v *visit) error {
	_, err := c.Reviews.Override(v.Context(), v.viewer.Caller, v.pathPart("id"), rulingOf(v))
	return c.ruled(v, "overridden", err)
}

func (c *Console) review(v *visit) error {
	_, err := c.Reviews.Review(v.Context(), v.viewer.Caller, v.pathPart("id"), rulingOf(v))
	return c.ruled(v, "restarted", err)
}

// rulingOf names the head that the page showed, so that a push in between is not ruled on unseen.
func rulingOf(v *visit) wire.RulingRequest {
	return wire.RulingRequest{HeadSHA: v.field("head_sha"), Reason: v.field("reason")}
}

func (c *Console) ruled(v *visit, done string, err error) error {
	if errors.Is(err, reviews.ErrNoThread) {
		return errNoThread
	}
	return c.done(v, "/threads/"+v.pathPart("id"), done, err)
}

// done ends a form: back to its page with a confirmation, or to an error that leads back there.
func (c *Console) done(v *visit, path, done string, err error) error {
	if err != nil {
		v.Form.Set("next", path)
		return err
	}
	return c.redirect(v, address(path, "done", done))
}
