package githubsim

// Rerun presses "Re-run" on the App's check on the present head. The run itself does not change.
func (h *Pull) Rerun() error { return h.rerequest("check_run") }

// RerunAll presses "Re-run all checks".
func (h *Pull) RerunAll() error { return h.rerequest("check_suite") }

func (h *Pull) rerequest(name string) error {
	return h.edit(func(s *Sim, p *pull) error {
		run := s.ownRun(p.repo, p.head.sha)
		if run == nil || run.Status != "completed" {
			return invalid("only a completed check run has buttons")
		}
		e := event{Action: "rerequested"}
		if p.repo.linkPulls(run); name == "check_suite" {
			e.CheckSuite = &run.Suite
		} else {
			e.CheckRun = run
		}
		s.emit(p.repo, name, h.in.actor, e)
		return nil
	})
}
