// Package sarif reads the open results of a SARIF 2.1.0 log. It is pure.
//
// A log that shows that its tool failed is an error, never an empty list. A path is inside the repository, or empty.
package sarif

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Level is a result's severity, in lower case: error, warning, note or none.
type Level string

// The levels that rank above the rest.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// Result is one thing that a tool found.
type Result struct {
	Tool, Rule    string
	Level         Level
	Message       string
	Path          string // slash-separated, from the repository's root; "" if it names no file there
	Line, EndLine int    // both 0 if it names no line
}

// Read lists the results of every run, leaving out those that passed, are suppressed or have gone. roots are the
// absolute paths under which the tool may have seen the repository.
func Read(data []byte, roots ...string) ([]Result, error) {
	runs, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("read SARIF: %w", err)
	}
	var results []Result
	for i := range runs {
		run := &runs[i]
		if run.Results == nil || slices.ContainsFunc(run.Invocations, invocation.failed) {
			return nil, fmt.Errorf("read SARIF: run %d shows that its tool failed or did not finish", i+1)
		}
		rules := indexRules(run)
		for _, r := range run.Results {
			if r.open() {
				results = append(results, run.resolve(r, rules, roots))
			}
		}
	}
	return results, nil
}

// decode passes over a summary after the log, which golangci-lint prints, but not over a second log.
func decode(data []byte) ([]run, error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		return nil, errors.New("there is no output")
	}
	var log struct {
		Version string
		Runs    []run
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	switch err := decoder.Decode(&log); {
	case err != nil:
		return nil, err
	case bytes.Contains(data[decoder.InputOffset():], []byte(`"runs"`)):
		return nil, errors.New("there is more than one log; merge them, or run each tool as an advisor of its own")
	case log.Version != "2.1.0":
		return nil, fmt.Errorf("the version is %.20q, not 2.1.0", log.Version)
	case len(log.Runs) == 0:
		return nil, errors.New("the log has no runs, so no tool ran")
	}
	return log.Runs, nil
}

func (i invocation) failed() bool { return i.ExecutionSuccessful != nil && !*i.ExecutionSuccessful }

func (r *result) open() bool {
	if slices.Contains([]string{"pass", "notapplicable"}, strings.ToLower(r.Kind)) || strings.EqualFold(r.BaselineState, "absent") {
		return false
	}
	// Some tools leave out the status of a suppression that is in force.
	return len(r.Suppressions) == 0 || slices.ContainsFunc(r.Suppressions, func(s suppression) bool {
		return s.Status != "" && !strings.EqualFold(s.Status, "accepted")
	})
}

func (run *run) resolve(r result, rules *rules, roots []string) Result {
	rule := rules.find(reference{ID: cmp.Or(r.RuleID, r.Rule.ID), Index: cmp.Or(r.RuleIndex, r.Rule.Index), ToolComponent: r.Rule.ToolComponent})
	out := Result{Tool: run.Tool.Driver.Name, Rule: cmp.Or(r.RuleID, r.Rule.ID, rule.ID), Level: rules.level(&r, rule), Message: rules.message(r.Message, rule)}
	if len(r.Locations) > 0 {
		at := r.Locations[0].PhysicalLocation
		out.Path = run.path(at.ArtifactLocation, roots)
		if at.Region.StartLine > 0 {
			out.Line, out.EndLine = at.Region.StartLine, max(at.Region.StartLine, at.Region.EndLine)
		}
	}
	return out
}
