package reviews

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// prepareOrDefer is prepare for a change that must be stored even while GitHub cannot be read. A round whose terms
// stay unread is neither offered nor judged, and has a job that tries again.
func (s *Service) prepareOrDefer(ctx context.Context, tx *Tx, repo *repos.Repo) error {
	err := s.prepare(ctx, tx, repo)
	if err == nil || errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
		return err
	}
	s.Log.WarnContext(ctx, "a round waits for its policy", "thread", tx.ID(), "error", err)
	return nil
}

// prepare brings a thread in line with its repository, and reads its round's terms if they are not current.
func (s *Service) prepare(ctx context.Context, tx *Tx, repo *repos.Repo) (err error) {
	defer func() {
		if tx.Unread = ""; err != nil && !tx.Terms.Read {
			tx.Unread = thread.Clip(err.Error(), thread.MaxPath)
		}
		repo.Guard(tx.Commit)
		consensus.Advance(tx.Thread, tx.Roster, tx.Now) // a login that has just come to light may be a harness's
	}()
	consensus.Relocate(tx.Thread, repo.Name, repo.Installation, repo.Gone, tx.Now)
	if tx.Pull.Closed || repo.Gone {
		return nil
	}
	if tx.was.absent && s.followBase(ctx, tx) != nil { // its return cannot wait for GitHub's answer
		consensus.LoseBase(tx.Thread, tx.Now)
	}
	policy, current, err := s.Repos.Policy(ctx, repo)
	if err != nil {
		return err
	}
	if repo = current; tx.Terms.Read && tx.Terms.Source == policy.Source && (!needsCredits(tx.Thread) || consensus.Exempt(tx.Thread) != "") {
		return nil
	}
	termsFor := func(change thread.Change) thread.Terms {
		terms := policy.Terms(change)
		terms.Source, terms.Problem = policy.Source, policy.Problem
		return terms
	}
	// What needs no further call is applied first: it says whether the pull request is under review at all.
	unread := termsFor(thread.Change{})
	unread.Read = false
	if consensus.Exempt(&thread.Thread{Pull: tx.Pull, Terms: unread, Origin: tx.Origin}) != "" {
		consensus.Apply(tx.Thread, unread, tx.Now)
		return nil
	}
	change, err := s.readChange(ctx, tx, policy)
	if err != nil {
		consensus.Apply(tx.Thread, unread, tx.Now)
		return err
	}
	consensus.Apply(tx.Thread, termsFor(change), tx.Now)
	return nil
}

// needsCredits reports whether the commits' authors must stand in for a pusher, and have not been read at this head.
func needsCredits(t *thread.Thread) bool { return len(t.Unproven) > 0 && t.Credited != t.Pull.HeadSHA }

// readChange asks GitHub for no more than this policy needs.
func (s *Service) readChange(ctx context.Context, tx *Tx, policy *repos.Policy) (change thread.Change, err error) {
	gh, round := s.repoOf(&tx.Pull), tx.Current()
	if needsCredits(tx.Thread) {
		authors, err := gh.CommitAuthors(ctx, tx.Pull.Number)
		if err != nil {
			return change, fmt.Errorf("read who wrote %s: %w", tx.ID(), err)
		}
		logins := slices.DeleteFunc(authors.Logins, func(login string) bool { return login == "web-flow" }) // GitHub itself
		consensus.WrittenBy(tx.Thread, logins, authors.Verified && authors.Head == round.HeadSHA)
		consensus.Advance(tx.Thread, tx.Roster, tx.Now)
	}
	change.SolePusher = tx.SolePusher()
	if change.Outsider, change.Vouched, err = isOutsiders(ctx, gh, tx.Thread); err != nil {
		return change, fmt.Errorf("read who may write to %s: %w", tx.Pull.Repo, err)
	}
	if len(policy.Paths) > 0 {
		changes, err := fromBase(round, func(base string) (github.Changes, error) {
			return gh.ChangedFiles(ctx, base, round.HeadSHA, tx.Pull.Number)
		})
		if err != nil {
			return change, fmt.Errorf("read the files of %s: %w", tx.ID(), err)
		}
		round.MergeBase, change.Files, change.FilesCut = changes.MergeBase, changes.Paths(), changes.Cut
	}
	if policy.CarryOver {
		err = s.carry(ctx, tx)
	}
	return change, err
}

// isOutsiders decides by the pusher. Where no delivery has named one, commits prove nothing, so it is whoever could
// have pushed: the fork's owner. A maintainer's push, such as "Update branch", leaves an outsider's code what it is.
func isOutsiders(ctx context.Context, gh github.Repo, t *thread.Thread) (outsider, vouched bool, err error) {
	if !t.Pull.Fork {
		return false, false, nil
	}
	writes := func(login string) (bool, error) {
		if login == "" || strings.HasSuffix(login, "[bot]") {
			return false, nil
		}
		return gh.CanWrite(ctx, login)
	}
	pusher := cmp.Or(t.Current().Pusher, t.Pull.ForkOwner)
	if vouched, err = writes(pusher); !vouched || strings.EqualFold(pusher, t.Pull.Author) {
		return !vouched, vouched, err
	}
	insider, err := writes(t.Pull.Author)
	return !insider, true, err
}

func (s *Service) carry(ctx context.Context, tx *Tx) error {
	approvals, from := consensus.Carriable(tx.Thread, tx.Roster)
	if len(approvals) == 0 {
		return nil
	}
	if err := s.pin(ctx, tx); err != nil && !errors.Is(err, github.ErrNotFound) {
		return err
	}
	var prints [2]string
	for i, round := range []*thread.Round{tx.Current(), from} {
		fingerprint, err := s.repoOf(&tx.Pull).DiffFingerprint(ctx, round.Base(), round.HeadSHA)
		if err != nil && !errors.Is(err, github.ErrNotFound) { // a commit that is gone is reviewed afresh
			return fmt.Errorf("compare the diffs of %s: %w", tx.ID(), err)
		}
		prints[i] = fingerprint
	}
	if prints[0] != "" && prints[0] == prints[1] {
		consensus.Carry(tx.Thread, approvals, tx.Now)
	}
	return nil
}
