package demo

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	cheapestPath    = "cheapest.go"
	cheapestWithBug = `package shop

import "slices"

// Cheapest is the lowest price in the cart.
func (c Cart) Cheapest() int {
	return slices.Min(c.Prices)
}
`
	knownIssue = "Total accepts negative prices"
)

var hunted = []thread.HuntedFinding{
	{Severity: thread.Major, Title: "Total skips the last price", Path: "cart.go", Line: 8, Body: "Carts cost too little.", Evidence: "The loop looks one short."},
	{Severity: thread.Minor, Title: knownIssue, Path: "cart.go", Line: 9, Body: "A cart can pay out.", Evidence: "`Cart{[]int{-5}}.Total()` is -5."},
	{Severity: thread.Major, Title: "Cheapest panics on an empty cart", Path: cheapestPath, Line: 7, Body: "Every visitor starts with one.", Evidence: "`Cart{}.Cheapest()` calls `slices.Min` on no prices."},
}

var validations = []thread.Validation{
	{Real: new(false), Reason: "A range loop visits every price."},
	{Real: new(true), Security: new(false), Reason: "Nothing checks the sign."},
	{Real: new(true), Security: new(false), Reason: "slices.Min panics on an empty slice."},
}

func (s *stage) huntStory(ctx context.Context, cast []*reviewer) error {
	if _, err := s.repo.Push("", githubsim.Write(cheapestPath, cheapestWithBug)); err != nil {
		return err
	}
	if _, err := s.repo.OpenIssue(knownIssue, "Seen in production."); err != nil {
		return err
	}
	hunter, _, err := s.join(ctx, "scripted-hunter", thread.Grant{Family: "vendor-a", Roles: []thread.Role{thread.RoleHunter, thread.RoleFixer}})
	if err != nil {
		return err
	}
	validator, _, err := s.join(ctx, "scripted-validator", thread.Grant{Family: "vendor-b", Roles: []thread.Role{thread.RoleValidator}})
	if err != nil {
		return err
	}
	started, err := s.admin.StartHunt(ctx, wire.HuntRequest{Repo: "acme/shop", Prompt: "mistakes with prices", Autofix: new(true), Automerge: new(true)})
	if err != nil {
		return err
	}
	s.say("\nAn admin starts a hunt for %q, with autofix and automerge.", started.Prompt)
	if err := playHunt(ctx, hunter, validator); err != nil {
		return err
	}
	for _, r := range cast {
		if _, _, err := r.review(ctx); err != nil {
			return err
		}
	}
	return s.showLedger(ctx, started)
}

func playHunt(ctx context.Context, hunter, validator *client.Client) error {
	if err := perform(ctx, hunter, thread.KindHunt, thread.HuntSubmission{Findings: hunted}); err != nil {
		return err
	}
	for _, validation := range validations { // they are offered in the hunter's order
		if err := perform(ctx, validator, thread.KindValidate, validation); err != nil {
			return err
		}
	}
	fixed := strings.Replace(cheapestWithBug, "	return", emptyGuard+"	return", 1)
	file := thread.FileChange{Path: cheapestPath, Content: new(base64.StdEncoding.EncodeToString([]byte(fixed)))}
	return perform(ctx, hunter, thread.KindFix, thread.FixSubmission{Note: "An empty cart now gives 0.", Files: []thread.FileChange{file}})
}

func perform(ctx context.Context, c *client.Client, kind thread.Kind, submission any) error {
	turn, err := c.Next(ctx, wire.NextRequest{WaitSeconds: wire.MaxWaitSeconds, Kinds: []thread.Kind{kind}})
	if err != nil {
		return err
	}
	if turn == nil {
		return fmt.Errorf("a scripted harness got no %s turn", kind)
	}
	_, err = c.Submit(ctx, turn.ID, submission)
	return err
}

// showLedger waits for the hunt to end.
func (s *stage) showLedger(ctx context.Context, h *wire.Hunt) (err error) {
	for h.State != string(hunt.Done) {
		time.Sleep(50 * time.Millisecond)
		if h, err = s.admin.Hunt(ctx, h.ID); err != nil {
			return err
		}
	}
	for f, err := range s.admin.FindingsOf(ctx, h.ID) {
		if err != nil {
			return err
		}
		var stages []string
		for _, line := range f.Ledger {
			stages = append(stages, line.Stage)
		}
		s.say("  %s\n      %s: %s", f.Title, strings.Join(stages, " → "), f.Ledger[len(f.Ledger)-1].Reason)
	}
	return nil
}
