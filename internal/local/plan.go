package local

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/policy"
	"github.com/conclave/conclave/thread"
)

// Plan is what is about to be reviewed, and on what terms.
type Plan struct {
	Branch, Base string
	Files        int
	Uncommitted  bool
	Quorum       int
	Alone        bool // there is one family, so that its word is enough
}

// open starts the thread, under the policy that the base has: a change cannot set its own terms.
func (r *Review) open(ctx context.Context, workspace *checkout.Workspace, snapshot *checkout.Snapshot) (*sitting, error) {
	if len(snapshot.Files) == 0 {
		return nil, fmt.Errorf("there is nothing to review: no file differs from %s; name an earlier base, such as HEAD~1", snapshot.Base)
	}
	s := &sitting{Review: r, mirror: snapshot.Mirror}
	families := s.seat()
	terms, err := readTerms(ctx, snapshot, families)
	if err != nil {
		return nil, err
	}
	branch, now := cmp.Or(workspace.Branch, thread.Short(workspace.Head)), time.Now()
	consensus.Observe(&s.thread, thread.Pull{
		Repo: "local/" + filepath.Base(workspace.Root), Title: branch, Body: thread.Prose(thread.Clip(snapshot.Log, thread.MaxBody)),
		HeadSHA: snapshot.Head, BaseRef: snapshot.Base, BaseTip: snapshot.BaseTip, UpdatedAt: now,
	}, now)
	s.thread.Current().MergeBase = snapshot.MergeBase
	consensus.Apply(&s.thread, terms, now)
	r.Started(Plan{
		Branch: branch, Base: snapshot.Base, Files: len(snapshot.Files), Uncommitted: snapshot.Head != workspace.Head,
		Quorum: terms.Quorum, Alone: len(families) == 1 && terms.Quorum == 1,
	})
	return s, nil
}

// seat fills the roster and the queue, and returns the families that have a voice.
func (s *sitting) seat() []string {
	s.roster.Harnesses = map[string]*thread.Harness{}
	families := map[string]bool{}
	for _, r := range s.Reviewers {
		role := thread.RoleReviewer
		if r.Advisor {
			role, s.queue = thread.RoleAdvisor, slices.Insert(s.queue, 0, r)
		} else {
			families[r.Family], s.queue = true, append(s.queue, r)
		}
		s.roster.Harnesses[r.Name] = &thread.Harness{Slug: r.Name, Grant: thread.Grant{Family: r.Family, Repos: []string{"*/*"}, Roles: []thread.Role{role}}}
	}
	return slices.Sorted(maps.Keys(families))
}

// readTerms refuses a policy that these families could never satisfy, before any of them is paid for.
func readTerms(ctx context.Context, snapshot *checkout.Snapshot, families []string) (terms thread.Terms, err error) {
	file, err := snapshot.BaseFile(ctx, policy.Path)
	if err != nil {
		return terms, fmt.Errorf("read %s on %s: %w", policy.Path, snapshot.Base, err)
	}
	defaults := thread.DefaultPolicy()
	if len(families) == 1 {
		defaults.Quorum = 1
	}
	p, err := policy.Parse(defaults, file)
	if err != nil {
		return terms, fmt.Errorf("%s on %s is invalid: %w", policy.Path, snapshot.Base, err)
	}
	terms = p.Terms(thread.Change{Files: snapshot.Files})
	terms.Label, terms.Settle, terms.StallAfter = "", 0, 0 // these are about waiting on GitHub
	if len(families) < terms.Quorum {
		return terms, fmt.Errorf("the policy on %s needs %d families to approve, and the reviewers make %d; add one with --agent or --exec", snapshot.Base, terms.Quorum, len(families))
	}
	for _, family := range terms.Required {
		if !slices.Contains(families, family) {
			return terms, fmt.Errorf("the policy on %s requires a review by %s; add it, as in --agent %s=claude", snapshot.Base, family, family)
		}
	}
	return terms, nil
}
