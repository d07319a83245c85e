package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/thread"
)

const (
	fewFindings = 1000
	perHunt     = 50
)

// findingsList times the lists of hunted findings, which all wait for a validator.
func (b *bench) findingsList(ctx context.Context) error {
	return b.onEachStore(func(store rig.Store) error {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		var calls, pages [2]script
		for i, findings := range []int{max(b.findings, fewFindings), fewFindings} {
			s, err := b.stage(ctx, store)
			if err != nil {
				return err
			}
			defer s.Close()
			if err := s.hunt(ctx, findings/perHunt); err != nil {
				return err
			}
			conns, err := s.dial(ctx, rig.AdminToken)
			if err != nil {
				return err
			}
			if err := s.SignIn(ctx, conns[0]); err != nil {
				return err
			}
			calls[i] = getting(conns[0], "/v1/findings", "/v1/findings?stage=found", "/v1/findings?attention=true",
				"/v1/findings?repo=team-3/service-3", "/v1/hunts?limit=20")
			pages[i] = getting(conns[0], "/hunts", "/hunts?show=attention", "/hunts?repo=team-3/service-3")
		}
		at := fmt.Sprintf(" at %s findings", figure(float64(max(b.findings, fewFindings))))
		like := comparison{store: string(store), against: "at " + figure(fewFindings), target: atMost(1.25)}
		timed, err := b.twins(readPasses, calls[1], calls[0], like)
		if err != nil {
			return err
		}
		b.worst("Lists"+at, timed)
		like.target = atMost(2)
		if timed, err = b.twins(readPasses, pages[1], pages[0], like); err == nil {
			b.worst("Pages"+at, timed)
		}
		return err
	})
}

func getting(c *rig.Conn, paths ...string) script {
	return func(w *stopwatch) {
		for _, path := range paths {
			w.time("`"+path+"`", get(c, path))
		}
	}
}

// hunt plays n hunts up to their hunter's submission.
func (s *scene) hunt(ctx context.Context, n int) error {
	if _, err := s.Join(ctx, "validator", thread.Grant{Roles: []thread.Role{thread.RoleValidator}}); err != nil {
		return err
	}
	token, err := s.Join(ctx, "hunter", thread.Grant{Roles: []thread.Role{thread.RoleHunter, thread.RoleOrchestrator}})
	if err != nil {
		return err
	}
	err = rig.Spread(ctx, s.Addr, slices.Repeat([]string{token}, 4), n, func(c *rig.Conn, i int) error {
		// Five repositories, so that each has a page of hunts on the small server too.
		if err := c.Do(http.MethodPost, "/v1/hunts", fmt.Sprintf(`{"repo":%q,"prompt":"lost writes"}`, rig.Pull{Index: i % 5}.Repo())); err != nil {
			return err
		}
		var turn rig.Turn
		answer, err := c.Call(http.MethodPost, "/v1/turns/next", `{"wait_seconds":60,"kinds":["hunt"]}`)
		if err == nil {
			err = json.Unmarshal(answer, &turn)
		}
		if err != nil {
			return err
		}
		return c.Submit(turn, encode(hunted(perHunt, i)))
	})
	if err != nil {
		return err
	}
	return s.Settle(ctx)
}

// hunted is a hunter's submission of n findings.
func hunted(n, batch int) (found thread.HuntSubmission) {
	for k := range n {
		found.Findings = append(found.Findings, thread.HuntedFinding{
			Severity: thread.Major, Title: fmt.Sprintf("Part %d of batch %d is sent twice", k, batch), Body: explanation,
			Evidence: "retry() starts from the first part.", Path: "export.go", Line: k + 1,
		})
	}
	return found
}
