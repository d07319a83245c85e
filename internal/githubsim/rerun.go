package githubsim

import "slices"

// Rerun presses "Re-run" on the App's check on the present head. The run itself does not change.
func (h *Pull) Rerun() error { return h.press("check_run", event{Action: "rerequested"}) }

// RerunAll presses "Re-run all checks".
func (h *Pull) RerunAll() error { return h.press("check_suite", event{Action: "rerequested"}) }

// Press presses one of the check's own buttons.
func (h *Pull) Press(identifier string) error {
	return h.press("check_run", event{Action: "requested_action", Requested: &Action{Identifier: identifier}})
}

func (h *Pull) press(name string, e event) error {
	return h.edit(func(s *Sim, p *pull) error {
		run := s.ownRun(p.repo, p.head.sha)
		if run == nil || run.Status != "completed" {
			return invalid("only a completed check run has buttons")
		}
		if e.Requested != nil && !slices.ContainsFunc(run.Actions, func(a Action) bool { return a.Identifier == e.Requested.Identifier }) {
			return invalid("the check run has no action %q", e.Requested.Identifier)
		}
		if p.repo.linkPulls(run); name == "check_suite" {
			e.CheckSuite = &run.Suite
		} else {
			e.CheckRun = run
		}
		s.emit(p.repo, name, h.in.actor, e)
		return nil
	})
}
