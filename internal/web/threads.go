package web

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	pageRows     = 25
	overviewRows = 6 // of each state
	searchBatch  = 100
	searchDepth  = 300 // threads that one page of a search looks at
	countedRepos = 20  // over more than these, counting would cost more than the page
)

// byUrgency puts what needs a person first.
var byUrgency = []consensus.State{consensus.Escalated, consensus.ChangesRequested, consensus.Open, consensus.Resolved, consensus.Closed}

type threadsView struct {
	Query, Repo, State string
	Tabs               []link
	Groups             []threadGroup
	Looked             int // how many threads a search that is not finished has looked at
	More               string
	Filtered           bool
}

type threadGroup struct {
	Heading badge
	Count   string
	Rows    []threadRow
	All     string // where the rest are
}

type threadRow struct {
	ID, Headline string
	Pull         *thread.Pull
	Badge        badge
	Round        int
	Since        time.Time
	Reviewing    string
	Seats        []badge
}

func (c *Console) threadsPage(v *visit) (err error) {
	ctx, caller := v.Context(), v.viewer.Caller
	view := &threadsView{Query: thread.Clip(v.field("q"), thread.MaxTitle), Repo: v.field("repo"), State: strings.ToLower(v.field("state"))}
	view.Filtered = view.Query+view.Repo+view.State+v.field("cursor") != ""
	counts, err := c.countThreads(ctx, caller, view.Repo)
	if err != nil {
		return err
	}
	view.Tabs = []link{{Label: "Overview", URL: view.address("", ""), Current: view.State == ""}}
	for _, state := range byUrgency {
		tab := link{Label: stateBadges[state].Label, URL: view.address(string(state), ""), Current: view.State == string(state)}
		if view.Query == "" {
			tab.Count = counts[state]
		}
		view.Tabs = append(view.Tabs, tab)
	}
	if view.Query+view.State+v.field("cursor") == "" {
		err = c.overview(ctx, caller, view, counts)
	} else {
		err = c.search(ctx, caller, view, v.field("cursor"))
	}
	if err != nil {
		return err
	}
	return c.show(v, page{template: "threads", Title: "Threads", Tab: "threads", Live: "threads", View: view})
}

func (view *threadsView) address(state, cursor string) string {
	return address("/threads", "q", view.Query, "repo", view.Repo, "state", state, "cursor", cursor)
}

func (c *Console) countThreads(ctx context.Context, caller *roster.Caller, repo string) (map[consensus.State]string, error) {
	scope, err := c.Repos.Scope(ctx, &caller.Grant, repo)
	if err != nil || len(scope.IDs) > countedRepos {
		return nil, err
	}
	if scope.All {
		scope.IDs = []int64{0}
	}
	counts := map[consensus.State]string{}
	for _, state := range byUrgency {
		var sum int64
		for _, id := range scope.IDs {
			n, err := c.Reviews.Count(ctx, state, id)
			if err != nil {
				return nil, err
			}
			sum += int64(n)
		}
		counts[state] = figure(sum)
	}
	return counts, nil
}

func (c *Console) overview(ctx context.Context, caller *roster.Caller, view *threadsView, counts map[consensus.State]string) error {
	for _, state := range byUrgency {
		query := wire.ThreadQuery{Repo: view.Repo, State: string(state), Page: wire.Page{Limit: overviewRows}}
		found, cursor, err := c.Reviews.Find(ctx, caller, query)
		if err != nil {
			return err
		}
		group := threadGroup{Heading: stateBadges[state], Count: counts[state], Rows: rowsOf(found)}
		if cursor != "" {
			group.All = view.address(string(state), "")
		}
		if len(found) > 0 {
			view.Groups = append(view.Groups, group)
		}
	}
	return nil
}

// search reads from new to old until it has a page or has looked far enough.
func (c *Console) search(ctx context.Context, caller *roster.Caller, view *threadsView, cursor string) error {
	query := wire.ThreadQuery{Repo: view.Repo, State: view.State, Page: wire.Page{Limit: pageRows, Cursor: cursor}}
	words := strings.Fields(strings.ToLower(view.Query))
	if _, _, err := thread.ParsePullURL(c.GitHub.WebURL(), view.Query); err == nil {
		query.PRURL, words = view.Query, nil
	} else if len(words) > 0 {
		query.Limit = searchBatch
	}
	var rows []threadRow
	for looked := query.Limit; ; looked += query.Limit {
		found, next, err := c.Reviews.Find(ctx, caller, query)
		if err != nil {
			return err
		}
		rows = append(rows, rowsOf(slices.DeleteFunc(found, func(j *reviews.Judged) bool { return !matches(j.Thread, words) }))...)
		if query.Cursor = next; next == "" {
			break
		}
		if len(words) == 0 || len(rows) >= pageRows || looked >= searchDepth {
			if view.More = view.address(view.State, next); len(words) > 0 {
				view.Looked = looked
			}
			break
		}
	}
	if len(rows) > 0 {
		view.Groups = []threadGroup{{Rows: rows}}
	}
	return nil
}

func matches(t *thread.Thread, words []string) bool {
	parts := []string{t.Pull.Title, t.Pull.Repo + "#" + strconv.Itoa(t.Pull.Number), "@" + t.Pull.Author}
	for i := range t.Findings {
		parts = append(parts, t.Findings[i].Title, t.Findings[i].Path)
	}
	text := strings.ToLower(strings.Join(parts, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) && t.LastRoundAt(word) == 0 })
}

func rowsOf(found []*reviews.Judged) []threadRow {
	rows := make([]threadRow, len(found))
	for i, j := range found {
		rows[i] = rowOf(j)
	}
	return rows
}

func rowOf(j *reviews.Judged) threadRow {
	row := threadRow{
		ID: j.ID(), Pull: &j.Pull, Headline: render.Headline(j.Thread, j.Judgement), Badge: threadBadge(j.Reason),
		Round: j.Round(), Since: j.Current().StartedAt,
	}
	for _, voice := range j.Voices {
		seat := badge{"bad", "cross", voice.Family}
		if voice.Approves {
			seat = badge{"good", "check", voice.Family}
		}
		row.Seats = append(row.Seats, seat)
	}
	if j.Turns.Live != nil {
		row.Reviewing = j.Turns.Live.Harness
	}
	return row
}
