package githubsim

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Disconnect, as a Fault's Status, drops the connection without an answer.
const Disconnect = -1

// Always, as a Fault's Times, fails every matching call until the fault is cleared.
const Always = -1

// Fault makes matching API calls go wrong.
type Fault struct {
	Method  string // any, if empty
	Path    string // a glob over Call.Path, such as "/repos/*/*/check-runs" or "**/pulls/*"; any, if empty
	Skip    int    // matching calls to let through first
	Times   int    // once, if 0
	After   bool   // the call takes effect first, and only its answer goes wrong
	Status  int    // 502, if 0
	Message string
	Hang    bool // no answer until the caller gives up or the fault is cleared
	Late    bool // the connection drops at once, and the call takes effect when the fault is cleared
	// Do runs in place of a failure, and the call then proceeds. It may block or use the Sim, to stage a race.
	Do func()
}

type activeFault struct {
	Fault
	cleared context.Context
}

// Fail adds a fault, and returns the function that clears it.
func (s *Sim) Fail(f Fault) (clearFault func()) {
	defer s.lock()()
	cleared, cancel := context.WithCancel(s.life)
	f.Times = cmp.Or(f.Times, 1)
	s.faults = append(s.faults, &activeFault{f, cleared})
	return cancel
}

func (s *Sim) takeFault(c Call) *activeFault {
	defer s.lock()()
	for _, f := range s.faults {
		switch {
		case f.Times == 0 || f.cleared.Err() != nil || !c.matches(f.Method, f.Path):
		case f.Skip > 0:
			f.Skip--
		default:
			f.Times--
			return f
		}
	}
	return nil
}

// around runs a call as the fault, which may be nil, has it.
func (f *activeFault) around(ctx context.Context, w http.ResponseWriter, run func() (any, error)) (result any, err error) {
	if f == nil {
		return run()
	}
	if f.Late {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_ = conn.Close()
		}
		<-f.cleared.Done()
		_, _ = run() // nobody is left to hear how it went
		return nil, refuse(Disconnect, "late")
	}
	if f.After {
		result, err = run()
	}
	if f.Do != nil {
		if f.Do(); f.After {
			return result, err
		}
		return run()
	}
	if f.Hang {
		select {
		case <-ctx.Done():
		case <-f.cleared.Done():
		}
	}
	status := cmp.Or(f.Status, http.StatusBadGateway)
	return nil, refuse(status, "%s", cmp.Or(f.Message, http.StatusText(status)))
}

// Call is one answered API request.
type Call struct {
	Method         string
	Path           string // without /api/v3; "/graphql" for GraphQL
	Query          string
	Status         int
	InstallationID int64
	Write          bool // it asks to create or change content; minting a token does not
	Billed         bool // it cost an installation's quota: a 304, or a call with the App's JWT, does not
}

func (c Call) matches(method, path string) bool {
	return (method == "" || method == c.Method) && (path == "" || doublestar.MatchUnvalidated(path, c.Path))
}

// Counts sums up calls.
type Counts struct{ Reads, Writes, Billed int }

// maxLogged bounds the log of a long benchmark; Counts is not affected.
const maxLogged = 200_000

func (c *call) record(logged Call) {
	defer c.lock()()
	logged.Status, logged.Billed = c.status, c.billed && c.status != http.StatusNotModified
	if c.token != nil && c.token.installation != nil {
		logged.InstallationID = c.token.installation.id
		c.setRateHeaders()
	}
	if logged.Write {
		c.counts.Writes++
	} else {
		c.counts.Reads++
	}
	if logged.Billed {
		c.counts.Billed++
	}
	if len(c.calls) == maxLogged {
		c.calls = slices.Delete(c.calls, 0, maxLogged/2)
	}
	c.calls = append(c.calls, logged)
}

// Calls lists, oldest first, the calls that match a method and path as in Fault. Calls("", "") lists all.
func (s *Sim) Calls(method, path string) []Call {
	defer s.lock()()
	return filter(s.calls, func(c Call) bool { return c.matches(method, path) })
}

// Counts sums up the calls since the start or ResetCalls.
func (s *Sim) Counts() Counts {
	defer s.lock()()
	return s.counts
}

// ResetCalls empties the log and the counts.
func (s *Sim) ResetCalls() {
	defer s.lock()()
	s.calls, s.counts = nil, Counts{}
}
