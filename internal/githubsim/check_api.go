package githubsim

import (
	"cmp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

const maxOutputBytes = 65_535

var conclusions = []string{"action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"}

type checkRequest struct {
	Name        *string    `json:"name"`
	HeadSHA     string     `json:"head_sha"`
	DetailsURL  string     `json:"details_url"`
	ExternalID  string     `json:"external_id"`
	Status      string     `json:"status"`
	Conclusion  string     `json:"conclusion"`
	StartedAt   time.Time  `json:"started_at"`
	CompletedAt *time.Time `json:"completed_at"`
	Output      *struct {
		Title   *string `json:"title"`
		Summary *string `json:"summary"`
		Text    *string `json:"text"`
	} `json:"output"`
}

func longer(text string, limit int) bool { return utf8.RuneCountInString(text) > limit }

func (q *checkRequest) validate() error {
	switch {
	case q.Name != nil && *q.Name == "":
		return invalid("name can't be blank")
	case !slices.Contains([]string{"", "queued", "in_progress", "completed"}, q.Status):
		return invalid("%q is not a status that an App may set", q.Status)
	case q.Conclusion == "" && (q.Status == "completed" || q.CompletedAt != nil):
		return invalid("conclusion is required when status is completed or completed_at is given")
	case q.Conclusion != "" && !slices.Contains(conclusions, q.Conclusion):
		return invalid("%q is not a conclusion that an App may set", q.Conclusion)
	case q.Output == nil:
		return nil
	case q.Output.Summary == nil:
		return invalid("output.summary wasn't supplied")
	case len(*q.Output.Summary) > maxOutputBytes:
		return invalid("summary exceeds a maximum bytesize of %d", maxOutputBytes)
	case q.Output.Text != nil && len(*q.Output.Text) > maxOutputBytes:
		return invalid("text exceeds a maximum bytesize of %d", maxOutputBytes)
	}
	return nil
}

func (q *checkRequest) applyTo(run *CheckRun, now time.Time) {
	run.Name = *cmp.Or(q.Name, &run.Name)
	run.DetailsURL, run.ExternalID = cmp.Or(q.DetailsURL, run.DetailsURL), cmp.Or(q.ExternalID, run.ExternalID)
	run.StartedAt = cmp.Or(q.StartedAt, run.StartedAt, now).UTC().Truncate(time.Second)
	switch {
	case q.Conclusion != "":
		run.Status, run.Conclusion, run.CompletedAt = "completed", q.Conclusion, new(cmp.Or(q.CompletedAt, &now).UTC().Truncate(time.Second))
	case run.Status != "completed": // a completed run takes the request, and keeps its conclusion
		run.Status = cmp.Or(q.Status, run.Status, "queued")
	}
	if out := q.Output; out != nil {
		run.Output = Output{*cmp.Or(out.Title, &run.Output.Title), *out.Summary, *cmp.Or(out.Text, &run.Output.Text), 0}
	}
}

func (c *call) createCheckRun() (any, error) {
	var q checkRequest
	if err := cmp.Or(c.decode(&q), q.validate()); err != nil {
		return nil, err
	}
	if q.Name == nil || q.Output != nil && q.Output.Title == nil {
		return nil, invalid("name, and output.title with any output, must be supplied")
	}
	if c.repo.commits[q.HeadSHA] == nil {
		return nil, refuse(422, "No commit found for SHA: %s", q.HeadSHA)
	}
	run := &CheckRun{HeadSHA: q.HeadSHA, App: c.app.ref()}
	q.applyTo(run, c.stamp())
	c.addRun(c.repo, run)
	c.emit(c.repo, "check_run", c.token.login, event{Action: "created", CheckRun: run})
	return c.wrote(run, q), nil
}

func (c *call) updateCheckRun() (any, error) {
	var q checkRequest
	run := c.repo.runs[c.number("id")]
	if run == nil {
		return nil, errNotFound
	}
	if run.App.ID != c.app.ID {
		return nil, refuse(403, "Invalid app_id `%d` - check run can only be modified by the GitHub App that created it.", c.app.ID)
	}
	if err := cmp.Or(c.decode(&q), q.validate()); err != nil {
		return nil, err
	}
	q.applyTo(run, c.stamp())
	c.repo.linkPulls(run)
	return c.wrote(run, q), nil
}

// wrote tells everyone who watches about a create or an update.
func (c *call) wrote(run *CheckRun, q checkRequest) CheckRun {
	checks, snapshot := c.repo.checksOn(run.HeadSHA), *run
	checks.history = append(checks.history, snapshot)
	if checks.changed != nil {
		close(checks.changed)
		checks.changed = nil
	}
	if q.Conclusion != "" {
		c.emit(c.repo, "check_run", c.token.login, event{Action: "completed", CheckRun: run})
	}
	for _, observe := range c.observers {
		c.after = append(c.after, func() { observe(snapshot) })
	}
	return snapshot
}

// listCheckRuns lists newest first and, unless asked for all, only the newest run of each check.
func (c *call) listCheckRuns() (any, error) {
	at, err := c.repo.resolve(c.vars["ref"])
	if err != nil {
		return nil, err
	}
	var runs []*CheckRun
	for _, run := range slices.Backward(c.repo.checksOn(at.sha).runs) {
		if c.query.Get("filter") == "all" || !slices.ContainsFunc(runs, run.sameCheck) {
			runs = append(runs, run)
		}
	}
	runs = filter(runs, func(run *CheckRun) bool {
		return c.wants("check_name", run.Name) && c.wants("status", run.Status) && c.wants("app_id", strconv.FormatInt(run.App.ID, 10))
	})
	return struct {
		TotalCount int        `json:"total_count"`
		Runs       []CheckRun `json:"check_runs"`
	}{len(runs), mapped(page(c, runs), value)}, nil
}
