package runner

import "time"

// SpendAt has all spending happen at that time. It is called before Run.
func (r *Runner) SpendAt(at time.Time) { r.now = func() time.Time { return at } }
