package api_test

import (
	"testing"

	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

func TestAHuntIsStartedAndReadOverMCP(t *testing.T) {
	r := start(t, testbed.Options{})
	boss, hunter := r.agent(r.as("boss", thread.RoleOrchestrator).Token), r.as("hal", thread.RoleHunter)
	hal := r.agent(hunter.Token)
	const request = `{"repo": "acme/shop", "prompt": "races"%s}`
	boss.expect(thread.NotEnoughReviewers, "validator", "start_hunt", request, "")
	r.as("val", thread.RoleValidator)
	hal.expect(thread.Forbidden, "orchestrator", "start_hunt", request, "")
	boss.expect(thread.Forbidden, "autofix", "start_hunt", request, `, "autofix": true`)
	boss.expect(thread.Invalid, "autofx", "start_hunt", request, `, "autofx": true`)
	boss.expect("", `"findings":[]`, "list_findings", `{}`)
	boss.expect("", `"state":"hunting"`, "start_hunt", request, `, "automerge": null`)

	hal.expect("", `"hunt"`, "submit", `{"turn_id": %q, "submission": {"findings": [{"severity": "HIGH", "title": "A race", "body": "b", "evidence": "e"}]}}`,
		hunter.Take(thread.KindHunt).ID)
	boss.expect("", `"ledger":[{"stage":"found"`, "list_findings", `{"repo": "acme/shop", "stage": "Found", "limit": 1}`)
	boss.expect("", `"findings":[]`, "list_findings", `{"attention": true}`)
	boss.expect(thread.Invalid, "stage", "list_findings", `{"stage": "lost"}`)
	stranger := r.Join("far", thread.Grant{Repos: []string{"zenith/*"}, Roles: []thread.Role{thread.RoleOrchestrator}})
	r.agent(stranger.Token).expect("", `"findings":[]`, "list_findings", `{}`)
	r.agent(stranger.Token).expect(thread.NotFound, "", "start_hunt", request, "")
}
