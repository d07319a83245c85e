package github

import (
	"net/http"
	"time"
)

const (
	// Straggle is how long a write that got no answer may still take to land.
	Straggle = time.Minute
	// workLimit is when GitHub stops waiting for its own work on a request, and answers with a server error.
	workLimit = 10 * time.Second
	lookEvery = 2 * time.Second
)

// A Landing is until when a create may still take effect. It is stored with the intent, since a create that is repeated
// before then can show twice. The zero Landing is over.
type Landing struct {
	By time.Time `json:"by,omitzero"`
}

// Begun is the Landing of a create that is about to be sent. It stands if the outcome is never stored, and is short,
// since it holds up the work that a dead process leaves.
func Begun(now time.Time) Landing { return Landing{now.Add(workLimit + workLimit/2)} }

// Lost is the Landing of a create that has failed. After a prompt answer from GitHub itself, one look tells its fate.
func Lost(err error, sent, now time.Time) Landing {
	status := statusOf(err)
	if Refused(err) || status != 0 && status != http.StatusGatewayTimeout && now.Sub(sent) < workLimit {
		return Landing{}
	}
	return Landing{now.Add(Straggle)}
}

// Await is nil if a look that began then would have found the create. Its error names the time for another look.
func (l Landing) Await(looked time.Time) error {
	if looked.Before(l.By) {
		return pendingError{looked.Add(max(lookEvery, l.By.Sub(looked)/10))}
	}
	return nil
}

type pendingError struct{ again time.Time }

func (e pendingError) Error() string {
	return "an earlier try that got no answer may still take effect"
}

// RetryAt is when to look again.
func (e pendingError) RetryAt() time.Time { return e.again }
