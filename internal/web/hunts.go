package web

import (
	"slices"
	"strings"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const huntRows = 4

type huntsView struct {
	Repo, Show          string
	Tabs                []link
	Hunts               []huntRow
	Findings            []huntedRow
	MoreHunts, MoreRows string
	Filtered            bool
}

type huntRow struct {
	*wire.Hunt
	Badge  badge
	Brief  string
	Counts []string
}

type huntedRow struct {
	*wire.HuntFinding
	Place, Latest        string
	Trail                []badge
	Lines                []ledgerRow
	MayRelease, MayRetry bool
	MayDismiss           bool
}

type ledgerRow struct {
	wire.LedgerLine
	Badge badge
}

func (c *Console) huntsPage(v *visit) error {
	view := &huntsView{Repo: v.field("repo"), Show: v.field("show")}
	view.Filtered = view.Repo+view.Show+v.field("hunt") != ""
	for _, tab := range [][2]string{{"All", ""}, {"Needs a person", "attention"}, {"Filed", "filed"}, {"Merged", "merged"}, {"Rejected", "rejected"}} {
		current := tab[1] == view.Show && v.field("hunt") == ""
		view.Tabs = append(view.Tabs, link{Label: tab[0], URL: address("/hunts", "repo", view.Repo, "show", tab[1]), Current: current})
	}
	hunts, findings, err := c.readHunts(v, view)
	if err != nil {
		return err
	}
	for _, h := range hunts.Hunts {
		view.Hunts = append(view.Hunts, huntRowOf(h))
	}
	for _, f := range findings.Findings {
		view.Findings = append(view.Findings, huntedRowOf(f, v.viewer.Has(thread.RoleAdmin)))
	}
	if hunts.NextCursor != nil {
		view.MoreHunts = address("/hunts", "repo", view.Repo, "show", view.Show, "hunts", *hunts.NextCursor)
	}
	if findings.NextCursor != nil {
		view.MoreRows = address("/hunts", "repo", view.Repo, "show", view.Show, "hunt", v.field("hunt"), "cursor", *findings.NextCursor)
	}
	return c.show(v, page{template: "hunts", Title: "Hunts", Tab: "hunts", Live: "hunts", View: view})
}

func (c *Console) readHunts(v *visit, view *huntsView) (*wire.Hunts, *wire.HuntFindings, error) {
	ctx, caller, rows := v.Context(), v.viewer.Caller, wire.Page{Limit: pageRows, Cursor: v.field("cursor")}
	if id := v.field("hunt"); id != "" {
		one, err := c.Hunts.Get(ctx, caller, id)
		if err != nil {
			return nil, nil, err
		}
		findings, err := c.Hunts.FindingsOf(ctx, caller, id, rows)
		return &wire.Hunts{Hunts: []*wire.Hunt{one}}, findings, err
	}
	query := wire.FindingQuery{Repo: view.Repo, Stage: view.Show, Page: rows}
	if view.Show == "attention" {
		query.Stage, query.Attention = "", true
	}
	hunts, err := c.Hunts.List(ctx, caller, wire.HuntQuery{Repo: view.Repo, Page: wire.Page{Limit: huntRows, Cursor: v.field("hunts")}})
	if err != nil {
		return nil, nil, err
	}
	findings, err := c.Hunts.Findings(ctx, caller, query)
	return hunts, findings, err
}

func huntRowOf(h *wire.Hunt) huntRow {
	row := huntRow{Hunt: h, Badge: huntBadges[h.State], Brief: thread.Clip(h.Prompt, thread.MaxTitle)}
	for _, stage := range hunt.Stages {
		if n := h.Stages[string(stage)]; n > 0 {
			row.Counts = append(row.Counts, figure(int64(n))+" "+string(stage))
		}
	}
	return row
}

func huntedRowOf(f *wire.HuntFinding, admin bool) huntedRow {
	stage := hunt.Stage(f.Stage)
	f.Body, f.Evidence = thread.Clip(f.Body, maxNote), thread.Clip(f.Evidence, maxNote)
	row := huntedRow{
		HuntFinding: f, Place: thread.Place(f.Path, f.Line, 0),
		MayRelease: admin && stage == hunt.Held, MayRetry: admin && stage == hunt.Error, MayDismiss: admin && f.Attention,
	}
	for _, line := range f.Ledger {
		mark := stageBadges[hunt.Stage(line.Stage)]
		line.Reason = thread.Clip(line.Reason, maxNote)
		row.Lines, row.Trail = append(row.Lines, ledgerRow{line, mark}), append(row.Trail, mark)
		row.Latest = thread.Clip(strings.TrimSpace(line.Reason), briefReason)
	}
	if stage == hunt.Review && f.Attention {
		row.Trail = append(row.Trail, badge{"bad", "cross", "Not merged"})
	}
	if row.Trail = slices.Compact(row.Trail); f.WaitingFor != "" {
		row.Latest = "Waiting for " + f.WaitingFor
	}
	return row
}

func (c *Console) releaseFinding(v *visit) error {
	_, err := c.Hunts.Release(v.Context(), v.viewer.Caller, v.pathPart("id"))
	return c.done(v, "/hunts", "released", err)
}

func (c *Console) retryFinding(v *visit) error {
	_, err := c.Hunts.Retry(v.Context(), v.viewer.Caller, v.pathPart("id"))
	return c.done(v, "/hunts", "retried", err)
}

func (c *Console) dismissFinding(v *visit) error {
	_, err := c.Hunts.Dismiss(v.Context(), v.viewer.Caller, v.pathPart("id"), wire.DismissRequest{Reason: v.field("reason")})
	return c.done(v, "/hunts", "dismissed", err)
}
