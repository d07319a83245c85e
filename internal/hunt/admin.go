package hunt

import (
	"slices"
	"time"

	"github.com/conclave/conclave/thread"
)

// Retry takes an error back to the step that failed.
func (c *Case) Retry(admin string) error {
	f := c.Finding
	if f.Stage() != Error {
		return thread.Refuse(thread.NotOpen, "only an error can be retried, and this finding is at the stage %s", f.Stage())
	}
	stage := Found
	for _, line := range slices.Backward(f.Ledger) {
		if f.Resume != ToValidate && line.Stage != Error {
			stage = line.Stage
			break
		}
	}
	f.Fix.PassedAt = time.Time{}
	c.move(Line{Stage: stage, By: admin, Reason: "retried"}, f.Resume)
	return nil
}

// Disclose lets a held finding be filed, whatever the cap.
func (c *Case) Disclose(admin string) error {
	if stage := c.Finding.Stage(); stage != Held {
		return thread.Refuse(thread.NotOpen, "only a held finding can be released, and this one is at the stage %s", stage)
	}
	c.Finding.Released = true
	c.move(Line{Stage: Validated, By: admin, Reason: "released, to be filed in public"}, ToFile)
	return nil
}

// Dismiss takes a finding off the list of those that need a person, until its next line. Its stage stays.
func (c *Case) Dismiss(admin, reason string) error {
	f := c.Finding
	if err := thread.RequireText("reason", reason, thread.MaxBody); err != nil {
		return err
	}
	if !f.NeedsAttention() {
		return thread.Refuse(thread.NotOpen, "only a finding that needs attention can be dismissed, and this one needs none")
	}
	f.write(Line{Stage: f.Stage(), By: admin, Reason: "dismissed: " + reason}, c.Now)
	f.Dismissed = true
	return nil
}
