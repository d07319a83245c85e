//go:build linux

package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

// settling allows for a harness's back-off, and for the retries of a job that has failed several times.
const settling = 3 * time.Minute

// failover is the only fault that may cost something.
type failover struct {
	lag      time.Duration
	from, to time.Time
	cost     map[string]int
}

// chargeToFailover counts a loss against the failover at one of those times, if there was one. A second's margin
// covers replication, and GitHub's whole seconds.
func (w *world) chargeToFailover(what string, times ...time.Time) bool {
	for _, f := range w.failovers {
		if slices.ContainsFunc(times, func(at time.Time) bool { return at.After(f.from.Add(-time.Second)) && at.Before(f.to) }) {
			f.cost[what]++
			return true
		}
	}
	return false
}

// watchForWrongGreen sees every write of a check run as it happens.
func (w *world) watchForWrongGreen(run githubsim.CheckRun) {
	w.locked(func() {
		if approvers := w.approvers[run.HeadSHA]; run.Passes() && (run.HeadSHA[0] != clean || len(approvers) < 2) {
			w.t.Errorf("a wrong green on %s, approved by %v: %s", run.HeadSHA, approvers, run.Output.Title)
		}
	})
}

// awaitRightChecks ends with every pull request showing what its head deserves.
func (w *world) awaitRightChecks() {
	simtest.Flush(w.t, w.sim)
	for deadline := time.Now().Add(settling); ; time.Sleep(200 * time.Millisecond) {
		wrong := slices.DeleteFunc(slices.Clone(w.pulls), w.showsRight)
		if len(wrong) == 0 {
			return
		}
		if time.Now().After(deadline) {
			for _, pull := range wrong[:min(len(wrong), 5)] {
				w.t.Error(w.describe(pull))
			}
			w.t.Fatalf("%d of %d checks are wrong", len(wrong), len(w.pulls))
		}
	}
}

func (w *world) showsRight(pull *githubsim.Pull) bool {
	info, shown := pull.Info(), pull.Check().State()
	switch {
	case info.State == "closed":
		return shown == "cancelled" || shown == ""
	case shown == deserved(info.Head.SHA):
		return true
	case info.Base.Repo.ID == w.repos[0].ID(): // its delivery may never have been acknowledged, which is checked apart
		_, err := w.admin.Thread(w.t.Context(), testbed.ThreadID(pull))
		return thread.CodeOf(err) == thread.NotFound
	}
	return false
}

func (w *world) describe(pull *githubsim.Pull) string {
	text := fmt.Sprintf("%s, %s at %.7s, shows %q", pull.URL(), pull.Info().State, pull.Head(), pull.Check().State())
	for _, run := range w.repoOf(pull).CheckHistory(pull.Head()) {
		text += fmt.Sprintf("\n  run %d %s: %s", run.ID, run.State(), run.Output.Title)
	}
	for e, err := range w.admin.Events(w.t.Context(), testbed.ThreadID(pull)) {
		text += fmt.Sprintf("\n  %s %s %s %.7s %s %v", e.At.Format(time.StampMilli), e.Type, e.Actor, e.HeadSHA, e.Detail, err)
	}
	return text
}

func (w *world) repoOf(pull *githubsim.Pull) *githubsim.Repo {
	id := pull.Info().Base.Repo.ID
	return w.repos[slices.IndexFunc(w.repos, func(r *githubsim.Repo) bool { return r.ID() == id })]
}

// checkAcknowledged finds every claim, submission and release on its thread's record, once, and a thread for every
// delivery that only the inbox can have kept.
func (w *world) checkAcknowledged() {
	for id, steps := range w.stepsByThread() {
		recorded := map[string]int{}
		for e, err := range w.admin.Events(w.t.Context(), id) {
			if thread.CodeOf(err) != thread.NotFound {
				simtest.OK(w.t, err)
			}
			recorded[e.Turn+string(e.Type)]++
		}
		for _, s := range steps {
			n := recorded[s.turn+string(s.event)]
			if n > 1 || n == 0 && s.event != "" && !s.unsure && !w.chargeToFailover("lost "+string(s.event), s.answered) {
				w.t.Errorf("%s of %s was acknowledged at %s, and is recorded %d times", s.event, s.turn, s.answered, n)
			}
		}
	}
	for _, d := range w.sim.Deliveries() {
		if d.RepositoryID != w.repos[0].ID() || d.Event != "pull_request" || d.Status != http.StatusAccepted {
			continue
		}
		var payload struct{ Number int }
		simtest.OK(w.t, json.Unmarshal(d.Body, &payload))
		if err := w.awaitThread(thread.ID(d.RepositoryID, payload.Number), d.At); err != nil {
			w.t.Errorf("the delivery of %s#%d was acknowledged at %s, and left no thread: %v", unswept, payload.Number, d.At, err)
		}
	}
}

// awaitThread allows for a delivery that is still waiting for its next attempt.
func (w *world) awaitThread(id string, delivered time.Time) error {
	for deadline := time.Now().Add(time.Minute); ; {
		_, err := w.admin.Thread(w.t.Context(), id)
		if err == nil || w.chargeToFailover("lost deliveries", delivered) {
			return nil
		}
		if time.Now().After(deadline) || w.t.Failed() || client.Sleep(w.t.Context(), 200*time.Millisecond) != nil {
			return err
		}
	}
}

func (w *world) checkNothingPostedTwice() {
	posts := 0
	for _, pull := range w.pulls {
		first := map[string]time.Time{}
		once := func(what string, at time.Time) {
			posts++
			if earlier, twice := first[what]; twice && !w.chargeToFailover("posted twice", earlier, at) {
				w.t.Errorf("%s was posted twice, at %s and %s, on %s", what, earlier, at, w.describe(pull))
			}
			first[what] = at
		}
		for _, c := range slices.Concat(pull.Comments(), pull.ReviewComments()) {
			once(marker(c.Body), c.CreatedAt)
		}
		for _, r := range pull.Reviews() {
			if r.Body != "" { // GitHub wraps each reply in a review of its own
				once(marker(r.Body), r.SubmittedAt)
			}
		}
		// A new run is due only to leave a completed one.
		var last githubsim.CheckRun
		for _, run := range w.repoOf(pull).CheckHistory(pull.Head()) {
			if last.ID != 0 && run.ID > last.ID && last.Status != "completed" {
				first["a check run"] = last.StartedAt
				once("a check run", run.StartedAt)
			}
			last = run
		}
	}
	if posts == 0 {
		w.t.Error("nothing was posted at all")
	}
}

func marker(body string) string {
	line, _, _ := strings.Cut(body, "\n")
	return cmp.Or(line, "an unmarked post")
}

func (w *world) checkRecord() {
	audit, err := w.admin.Audit(w.t.Context())
	if err != nil || len(audit.Broken) > 0 {
		w.t.Errorf("the audit: %+v, %v", audit, err)
	}
}
