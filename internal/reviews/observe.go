package reviews

import (
	"context"
	"errors"
	"fmt"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// News is an account of a pull request that may be old: a delivery, or a line of a list.
type News struct {
	Pull   thread.Pull // its repository's fields come from the record
	Pusher string      // who pushed this head, if a delivery says so
	Before string      // the head that the push replaced
}

// PullOf is a pull request as GitHub's API gave it.
func PullOf(p *github.Pull) thread.Pull {
	return thread.Pull{
		Number: p.Number, Title: p.Title, Body: thread.Prose(p.Body), Author: p.Author.Login, HeadSHA: p.HeadSHA,
		BaseRef: p.BaseRef, BaseTip: p.BaseSHA, Fork: p.Fork(), ForkOwner: p.HeadOwner, Draft: p.Draft,
		Closed: p.State == "closed", Merged: p.Merged, Labels: p.Labels, UpdatedAt: p.UpdatedAt,
	}
}

// Observe takes in news of a pull request, and makes its thread if it is the first. also, unless nil, runs last in the
// same commit. News that changes nothing writes nothing.
func (s *Service) Observe(ctx context.Context, repoID int64, news News, also func(*Tx) error) (*Judged, error) {
	return s.observe(ctx, repoID, news.Pull.Number, &news, also)
}

// Reread is Observe with what GitHub says now.
func (s *Service) Reread(ctx context.Context, repoID int64, number int, also func(*Tx) error) (*Judged, error) {
	return s.observe(ctx, repoID, number, nil, also)
}

// UpdateOrRead is Update by the server, for a pull request that it may not have heard of yet. Only then is GitHub read.
func (s *Service) UpdateOrRead(ctx context.Context, repoID int64, number int, change func(*Tx) error) (*Judged, error) {
	j, err := s.Update(ctx, nil, thread.ID(repoID, number), change)
	if errors.Is(err, ErrNoThread) {
		return s.Reread(ctx, repoID, number, change)
	}
	return j, err
}

func (s *Service) observe(ctx context.Context, repoID int64, number int, given *News, also func(*Tx) error) (*Judged, error) {
	return s.upsert(ctx, thread.ID(repoID, number), nil, func(tx *Tx) error {
		repo, err := s.knownRepo(ctx, repoID)
		if err != nil {
			return err
		}
		var news News
		if given != nil {
			news = *given
		}
		pull := news.Pull
		// GitHub is read after the thread, so whatever changes in between fails this commit or follows it.
		if given == nil || consensus.InDoubt(tx.Thread, &pull) && !repo.Gone {
			read, err := s.Repos.GitHub(repo).Pull(ctx, number)
			if err != nil {
				return fmt.Errorf("read %s#%d: %w", repo.Name, number, err)
			}
			pull, tx.Now = PullOf(&read), s.Store.Now()
		}
		pull.RepoID, pull.Repo, pull.Installation = repo.ID, repo.Name, repo.Installation
		pull.Body.Value = thread.Clip(pull.Body.Value, thread.MaxBody)
		consensus.Observe(tx.Thread, pull, tx.Now)
		if news.Pusher != "" {
			consensus.PushedBy(tx.Thread, news.Pull.HeadSHA, news.Pusher)
		}
		if news.Before != "" {
			consensus.Missed(tx.Thread, news.Before)
		}
		if err := s.recall(ctx, tx); err != nil {
			return err
		}
		if err := s.prepareOrDefer(ctx, tx, repo); err != nil || also == nil {
			return err
		}
		return also(tx)
	})
}

func (s *Service) knownRepo(ctx context.Context, id int64) (*repos.Repo, error) {
	repo, err := s.Repos.Get(ctx, id)
	if err == nil && repo == nil {
		err = repos.ErrUnknown
	}
	return repo, err
}

// recall reads what the server already knows of a new round's commit.
func (s *Service) recall(ctx context.Context, tx *Tx) error {
	if tx.Round() == tx.was.round {
		return nil
	}
	commit := Commit(tx.Pull.RepoID, tx.Pull.HeadSHA)
	records, err := s.Store.Get(ctx, CheckKey(commit), OriginKey(commit))
	if err != nil {
		return fmt.Errorf("read what is known of %s: %w", commit, err)
	}
	// A closed pull request gets no new run, which would hide one whose record a failover has lost.
	if tx.published = records[0].Version != 0; !tx.published && tx.Pull.Closed && !tx.Pull.Merged {
		tx.Commit.Expect(CheckKey(commit), 0)
		if err := tx.Commit.Save(CheckKey(commit), CheckNotes{LookAgain: tx.Now}); err != nil {
			return err
		}
	}
	if origin := records[1]; origin.Version != 0 && tx.Origin == nil {
		var hunted Hunted
		if err := store.Decode(origin.Value, &hunted); err != nil {
			return err
		}
		consensus.Adopt(tx.Thread, hunted.Origin, tx.Roster, tx.Now)
		tx.Commit.Put(huntedKey(tx.Thread), origin.Value)
	}
	return nil
}

// Announce puts a pull request under review, at the head that GitHub has now.
func (s *Service) Announce(ctx context.Context, caller *roster.Caller, req wire.AnnounceRequest) (*wire.Thread, error) {
	name, number, err := thread.ParsePullURL(s.GitHub.WebURL(), req.PRURL)
	if err != nil {
		return nil, err
	}
	repo, err := s.Repos.Find(ctx, &caller.Grant, name)
	if err != nil {
		return nil, err
	}
	if len(caller.Roles) == 1 && caller.Roles[0] == thread.RoleViewer {
		return nil, thread.Refuse(thread.Forbidden, "a viewer only reads; GET /v1/threads?pr_url= finds a thread")
	}
	j, err := s.Reread(ctx, repo.ID, number, nil)
	if errors.Is(err, github.ErrNotFound) {
		return nil, thread.Refuse(thread.NotFound, "%s has no pull request %d; check the address", repo.Name, number)
	}
	return s.shown(ctx, j, err)
}
