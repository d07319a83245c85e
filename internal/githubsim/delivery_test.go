package githubsim_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v66/github"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

// listen receives deliveries, which must be signed and parse, and returns a way to list those since the last look.
func (f *fixture) listen() func() string {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := github.ValidatePayload(r, []byte(f.sim.App().WebhookSecret))
		if err == nil {
			_, err = github.ParseWebHook(github.WebHookType(r), body)
		}
		if err != nil {
			f.Errorf("%s: %v", github.WebHookType(r), err)
		}
	}))
	f.Cleanup(receiver.Close)
	f.sim.SetWebhookURL(receiver.URL)
	seen := 0
	return func() string {
		simtest.Flush(f, f.sim)
		var names []string
		for _, d := range f.sim.Deliveries()[seen:] {
			if seen++; d.Status == http.StatusOK {
				names = append(names, strings.TrimPrefix(d.Event+"."+d.Action, "pull_request."))
			}
		}
		return strings.Join(names, " ")
	}
}

func TestActionsAreDelivered(t *testing.T) {
	f := setUp(t)
	news, p := f.listen(), f.pull
	simtest.Push(t, p, "b", "x")
	f.ok(errors.Join(f.repo.SetBranch("next", "main"), p.Retarget("next"), p.Draft(), p.Ready(), p.Label("x"), p.Unlabel("X"), p.Close(), p.Reopen()))
	f.equal("life", news(), "push. synchronize push. edited converted_to_draft ready_for_review labeled unlabeled closed reopened")
	must(p.Comment("Hello"))
	f.ok(p.DismissReview(must(p.As(githubsim.Maintainer).RequestChanges("No")).ID))
	f.equal("talk", news(), "issue_comment.created pull_request_review.submitted pull_request_review.dismissed")
	got(f.check(github.CreateCheckRunOptions{Conclusion: new("failure")}))
	f.ok(errors.Join(p.Rerun(), p.RerunAll()))
	f.equal("checks", news(), "check_run.created check_run.completed check_run.rerequested check_suite.rerequested")
	must(p.Enqueue())
	f.ok(p.Dequeue("merged"))
	f.equal("queue", news(), "push. merge_group.checks_requested closed push. push. merge_group.destroyed")
	f.ok(errors.Join(f.repo.Rename("x"), f.repo.Archive(), f.sim.Uninstall(f.repo.InstallationID()), f.repo.Delete()))
	f.equal("end", news(), "repository.renamed repository.archived installation.deleted")
}

func TestDeliveriesCanBeLostRepeatedAndReordered(t *testing.T) {
	f := setUp(t)
	news := f.listen()
	for _, step := range []struct {
		mode githubsim.Mode
		want string
	}{{githubsim.Repeat, "closed closed reopened reopened"}, {githubsim.Drop, ""}, {githubsim.Hold, ""}} {
		f.sim.SetMode(step.mode)
		f.ok(errors.Join(f.pull.Close(), f.pull.Reopen()))
		f.equal("received", news(), step.want)
	}
	lost := got(f.app.Apps.ListHookDeliveries(t.Context(), nil))[0]
	f.equal("redelivery", status(f.app.Apps.RedeliverHookDelivery(t.Context(), lost.GetID())), 202)
	f.equal("redelivered", news(), "reopened")
	held := f.sim.Held()
	slices.Reverse(held)
	f.sim.Release(held...)
	f.equal("reordered", news(), "reopened closed")
}
