package publish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
	"github.com/conclave/conclave/webhook"
)

// ledger is what has been posted on one pull request. Only the holder of its job's lease writes it.
type ledger struct {
	Posts    map[string]post      `json:"posts,omitempty"`    // by the name in their marker
	Findings map[string]placement `json:"findings,omitempty"` // by id
	Reviews  []string             `json:"reviews,omitempty"`  // the head of each
	GreenAt  string               `json:"green_at,omitempty"` // the head that the summary calls passed
}

func ledgerKey(threadID string) string { return reviews.Key(threadID) + "/posted" }

// post is one comment or review of ours.
type post struct {
	ID    int64  `json:"id,omitempty"`    // 0 from the intent to create it until GitHub has named it
	Shows string `json:"shows,omitempty"` // the edition; empty while an edit's outcome is unknown

	Landing github.Landing `json:"landing,omitzero"` // while ID is 0
}

// draft is a post as it should show. It is edited when its edition changes, not whenever its words would.
type draft struct {
	name, edition string
	body          func() string // most passes need none
}

// markerOf tells this thread's posts from those of an earlier store's.
func markerOf(t *thread.Thread) github.Marker {
	return github.Marker(webhook.OwnMarker + strconv.FormatInt(t.RoundAt(1).StartedAt.UnixMilli(), 36) + " ")
}

// ownPosts lists the App's posts by name.
func ownPosts(ctx context.Context, gh github.Repo, t *thread.Thread, at place) (map[string]int64, error) {
	login, err := gh.BotLogin(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := at.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("look for earlier posts: %w", err)
	}
	own, marker := map[string]int64{}, markerOf(t)
	for _, c := range listed {
		if name, marked := marker.NameIn(c.Body, c.Author, login); marked && own[name] == 0 {
			own[name] = c.ID
		}
	}
	return own, nil
}

// save stores the ledger, with c, under the job's lease.
func (pc *pullComments) save(ctx context.Context, c *store.Commit) (context.Context, error) {
	c.Expect(ledgerKey(pc.job.Key), pc.version)
	if err := c.Save(ledgerKey(pc.job.Key), &pc.ledger); err != nil {
		return ctx, err
	}
	held, err := pc.job.Hold(ctx, c)
	if err == nil {
		pc.version = c.ID()
	}
	return held, err
}

// intend is the save before a call to GitHub. It fails if the thread has moved on.
func (pc *pullComments) intend(ctx context.Context) (context.Context, error) {
	c := &store.Commit{}
	pc.Guard(c)
	return pc.save(ctx, c)
}

// record is the save after one.
func (pc *pullComments) record(ctx context.Context) error {
	_, err := pc.save(ctx, &store.Commit{})
	return err
}

// verify finds out whether a create whose outcome was never stored took effect, and forgets it once it no longer can.
func (pc *pullComments) verify(ctx context.Context, name string, at place) error {
	known, begun := pc.ledger.Posts[name]
	if !begun || known.ID != 0 {
		return nil
	}
	held, err := pc.intend(ctx)
	if err != nil {
		return err
	}
	looked := pc.publisher.Store.Now()
	own, err := ownPosts(held, pc.github, pc.Thread, at)
	if err != nil {
		return err
	}
	if own[name] == 0 {
		if err = known.Landing.Await(looked); err == nil {
			delete(pc.ledger.Posts, name)
		}
		return err
	}
	pc.ledger.Posts[name] = post{ID: own[name], Shows: known.Shows}
	return pc.record(ctx)
}

// show creates a post, once, or edits it.
func (pc *pullComments) show(ctx context.Context, d draft, at place) error {
	if err := pc.verify(ctx, d.name, at); err != nil {
		return err
	}
	known := pc.ledger.Posts[d.name]
	if known.Shows == d.edition {
		return nil
	}
	intent, sent := post{ID: known.ID}, pc.publisher.Store.Now()
	if known.ID == 0 {
		intent.Shows, intent.Landing = d.edition, github.Begun(sent)
	}
	pc.ledger.Posts[d.name] = intent
	held, err := pc.intend(ctx)
	if err != nil {
		return err
	}
	if body := markerOf(pc.Thread).Mark(d.name, d.body()); known.ID != 0 {
		err = at.edit(held, known.ID, body)
	} else if known.ID, err = at.create(held, body); err != nil {
		intent.Landing = github.Lost(err, sent, pc.publisher.Store.Now())
		if pc.ledger.Posts[d.name] = intent; github.Refused(err) {
			delete(pc.ledger.Posts, d.name)
		}
		if err := pc.record(ctx); err != nil {
			return err
		}
	}
	if err != nil {
		return fmt.Errorf("post %s: %w", d.name, err)
	}
	pc.ledger.Posts[d.name] = post{ID: known.ID, Shows: d.edition}
	return pc.record(ctx)
}

// hopeless reports whether a write would be refused for ever: what it refers to is deleted, or locked.
func hopeless(err error) bool {
	status, ok := errors.AsType[*github.StatusError](err)
	return errors.Is(err, github.ErrNotFound) || errors.Is(err, github.ErrInvalid) || ok && status.Status == http.StatusForbidden
}
