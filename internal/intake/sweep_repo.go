package intake

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/webhook"
)

const (
	// overlap is how far back a sweep looks behind the latest change that it has seen, for lists that lag.
	overlap = time.Minute
	// firstLook bounds the first sweep, so that a new store neither obeys old commands nor lists old, closed work.
	firstLook = time.Hour
)

// repoMemory is where the sweep of one repository has got to. Its times are GitHub's.
type repoMemory struct {
	Since       time.Time         `json:"since"` // nothing from before is looked at
	Pulls       time.Time         `json:"pulls,omitzero"`
	Comments    time.Time         `json:"comments,omitzero"`
	DefaultHead string            `json:"default_head,omitempty"`
	Bases       map[string]string `json:"bases,omitempty"` // the tips of the default branch, and of others that hold a merge base
	Told        []string          `json:"told,omitempty"`  // what is still in sight and has been put in the inbox; sorted
}

// pass is one sweep of one repository. Every list that it reads is conditional, so an idle repository costs no
// quota. What it finds goes through the inbox, as the lost delivery would have.
type pass struct {
	*Intake
	repo       *repos.Repo
	gh         github.Repo
	last, next repoMemory
	commit     store.Commit
}

func (in *Intake) sweepRepo(ctx context.Context, id int64) error {
	repo, err := in.Repos.Get(ctx, id)
	if err != nil || repo == nil || repo.Gone {
		return err
	}
	key := "sweep/" + sweepKey(sweepRepo, id)
	last, version, err := store.Load[repoMemory](ctx, in.Store, key)
	if err != nil || version == 0 {
		return err
	}
	p := &pass{Intake: in, repo: repo, gh: in.Repos.GitHub(repo), last: last, next: last}
	p.next.Told = nil
	var failures []error
	for _, step := range []func(context.Context) error{p.policy, p.bases, p.pulls, p.objections, p.comments, p.mergeGroups} {
		before := p.next
		if err := step(ctx); err != nil { // it starts from the same place next time, and holds up no other
			before.Told = p.next.Told
			p.next, failures = before, append(failures, fmt.Errorf("sweep %s: %w", repo.Name, err))
		}
	}
	return errors.Join(append(failures, p.save(ctx, key, version))...)
}

func (p *pass) save(ctx context.Context, key string, version store.Version) error {
	if slices.Sort(p.next.Told); len(p.commit.Puts) == 0 && reflect.DeepEqual(p.next, p.last) {
		return nil
	}
	p.commit.Expect(key, version)
	if err := p.commit.Save(key, &p.next); err != nil {
		return err
	}
	if err := p.Store.Commit(ctx, &p.commit); !errors.Is(err, store.ErrConflict) { // else another replica has swept it
		return err
	}
	return nil
}

// tell puts a delivery in the inbox, unless the last sweep has told the same.
func (p *pass) tell(what string, d webhook.Delivery) error {
	p.next.Told = append(p.next.Told, what)
	if _, told := slices.BinarySearch(p.last.Told, what); told {
		return nil
	}
	r := p.repo
	d.GUID, d.Action, d.Installation = what, "swept", r.Installation
	d.Repo = webhook.Repo{ID: r.ID, FullName: r.Name, DefaultBranch: r.DefaultBranch, Private: r.Private}
	return p.enqueue(&p.commit, &d)
}

func (p *pass) from(latest time.Time) time.Time { return later(p.last.Since, latest.Add(-overlap)) }

func (p *pass) horizon() time.Time { return p.Store.Now().Add(-firstLook).Truncate(time.Second) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
