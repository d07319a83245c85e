package runner

import (
	"time"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Step is a point in a runner's work.
type Step string

// The steps. A turn goes from Claimed to one of Submitted, Superseded and Failed.
const (
	Ready      Step = "ready"   // asking for turns
	Waiting    Step = "waiting" // for the server, a halt or the next day
	Claimed    Step = "claimed"
	Working    Step = "working"    // the checkout is ready and the agent has started
	Correcting Step = "correcting" // its answer was refused
	Submitted  Step = "submitted"
	Superseded Step = "superseded"
	Failed     Step = "failed"
)

// Progress tells of one step.
type Progress struct {
	Step    Step
	Harness string
	Turn    *wire.Turn // nil between turns
	Detail  string

	// At a turn's end:
	Elapsed time.Duration
	Usage   thread.Usage
	Thread  *wire.Thread // after a review
}
