package intake

import (
	"cmp"
	"context"
	"errors"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/thread"
)

// errNotForUs ends a change to a thread with nothing stored and nobody told.
var errNotForUs = errors.New("it asks nothing of conclave")

// request is what one person has asked of one thread on GitHub. Its effect and its receipt are one commit.
type request struct {
	*Intake
	repo    *repos.Repo
	number  int
	login   string
	receipt publish.Receipt
	vetted  bool // receipt.Trusted has been read
}

func (r *request) threadID() string { return thread.ID(r.repo.ID, r.number) }

// count runs act unless the request has a receipt. If act refuses, the receipt that says why is all that is stored.
func (r *request) count(ctx context.Context, act func() error) error {
	err := r.Publisher.CheckUncounted(ctx, r.threadID(), r.receipt.Source)
	if err == nil {
		err = act()
	}
	if refusal, ok := errors.AsType[*thread.Refusal](err); ok && !errors.Is(err, reviews.ErrNoThread) {
		r.receipt.Reaction, r.receipt.Answer = "", render.Refusal(r.login, refusal.Detail)
		err = r.answer(ctx)
	}
	if errors.Is(err, publish.ErrCounted) {
		return nil
	}
	return unlessMoot(err)
}

// unlessMoot passes over news that is not for us, or of a pull request that we or GitHub do not have.
func unlessMoot(err error) error {
	if errors.Is(err, errNotForUs) || errors.Is(err, reviews.ErrNoThread) || errors.Is(err, github.ErrNotFound) {
		return nil
	}
	return err
}

// vet asks GitHub, once, whether the sender is a maintainer.
func (r *request) vet(ctx context.Context, tx *reviews.Tx) (err error) {
	if !r.vetted || !tx.Roster.IsPerson(r.login) { // an earlier attempt's roster may not have had that harness
		r.receipt.Trusted, err = r.Reviews.IsMaintainer(ctx, &tx.Pull, tx.Roster, r.login)
		r.vetted = err == nil
	}
	return err
}

// answer stores the receipt alone. Only a maintainer's makes a thread where there is none.
func (r *request) answer(ctx context.Context) error {
	_, err := r.Reviews.UpdateOrRead(ctx, r.repo.ID, r.number, func(tx *reviews.Tx) error {
		if err := r.vet(ctx, tx); err != nil || tx.New() && !r.receipt.Trusted {
			return cmp.Or(err, errNotForUs)
		}
		return r.Publisher.Acknowledge(ctx, tx, r.receipt)
	})
	return err
}

// rule runs a maintainer's ruling on the pull request as GitHub has it now. A stranger does not cost that read.
func (r *request) rule(ctx context.Context, ruling func(*reviews.Tx, consensus.Maintainer) error) error {
	authorize := func(tx *reviews.Tx) error {
		if !tx.Roster.IsPerson(r.login) {
			return thread.Refuse(thread.Forbidden, "a harness works under your login, so it cannot rule on a review; ask a maintainer")
		}
		if err := r.vet(ctx, tx); err != nil || r.receipt.Trusted {
			return err
		}
		return thread.Refuse(thread.Forbidden, "this takes write access to the repository; ask a maintainer")
	}
	if _, err := r.Reviews.Update(ctx, nil, r.threadID(), authorize); err != nil && !errors.Is(err, reviews.ErrNoThread) {
		return err
	}
	_, err := r.Reviews.Reread(ctx, r.repo.ID, r.number, func(tx *reviews.Tx) error {
		if err := authorize(tx); err != nil {
			return err
		}
		if err := ruling(tx, consensus.Maintainer{Name: r.login, Person: true}); err != nil {
			return err
		}
		return r.Publisher.Acknowledge(ctx, tx, r.receipt)
	})
	return err
}
