// Package doctor looks for what would keep a server from turning a check green, and says how to mend it.
package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/github"
)

// Level is how a check came out.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Result is one check's outcome.
type Result struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Patient is the server to examine.
type Patient struct {
	Config *app.Config
	URL    string // where it would be running
	Token  string // an admin's, to ask it who has joined
	Now    func() time.Time
}

type exam struct {
	Patient
	github  *github.App
	results []Result
}

// Examine runs every check but those that depend on one that failed.
func Examine(ctx context.Context, p Patient) ([]Result, error) {
	client, err := github.New(github.Config{URL: p.Config.GitHubURL, AppID: p.Config.AppID, PrivateKey: p.Config.PrivateKey})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	e := &exam{Patient: p, github: client}
	installations := e.registration(ctx)
	if harnesses, known := e.store(ctx); known && len(installations) > 0 {
		e.quorum(ctx, harnesses, installations)
	}
	return e.results, ctx.Err()
}

func (e *exam) pass(check, format string, args ...any) {
	e.results = append(e.results, Result{Check: check, Level: OK, Detail: fmt.Sprintf(format, args...)})
}

func (e *exam) warn(check, detail, remedy string) {
	e.results = append(e.results, Result{check, Warning, detail, remedy})
}

func (e *exam) fail(check, detail, remedy string) {
	e.results = append(e.results, Result{check, Failure, detail, remedy})
}
