package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
)

// owedIndex has "thread time source" for each receipt that has yet to reach GitHub.
const owedIndex = "owed"

// What people without write access can draw from the App, which has 500 writes an hour for a whole installation.
const (
	strangersComments  = 3  // on one thread
	strangersReactions = 20 // on one thread
	strangersHourly    = 20 // comments, on all of an installation's threads
)

// Receipt is the proof that a comment, or a press on "Re-run", has been counted, with what its sender is owed.
type Receipt struct {
	Source  string `json:"-"` // names what was counted, in ASCII without spaces
	Trusted bool   `json:"-"` // its sender is known to have write access

	Comment      int64  `json:"comment,omitempty"`
	Conversation int64  `json:"conversation,omitempty"` // the first comment of the review conversation, if it is in one
	Reaction     string `json:"reaction,omitempty"`
	Answer       string `json:"answer,omitempty"` // Markdown
}

// ErrCounted is something that has a receipt already.
var ErrCounted = errors.New("it has been counted before")

func receiptKey(threadID, source string) string { return reviews.Key(threadID) + "/receipt/" + source }

// CheckUncounted is ErrCounted if the source has a receipt on the thread.
func (p *Publisher) CheckUncounted(ctx context.Context, threadID, source string) error {
	record, err := p.Store.Refresh(ctx, receiptKey(threadID, source), 0)
	if err == nil && record.Version != 0 {
		return ErrCounted
	}
	return err
}

// Acknowledge adds a receipt to the change that it stands for, or fails that change with ErrCounted.
func (p *Publisher) Acknowledge(ctx context.Context, tx *reviews.Tx, r Receipt) error {
	if err := p.CheckUncounted(ctx, tx.ID(), r.Source); err != nil {
		return err
	}
	if owed := r.Reaction != "" || r.Answer != ""; owed && !r.Trusted {
		if err := p.ration(ctx, tx, &r); err != nil {
			return err
		}
	}
	if r.Reaction != "" || r.Answer != "" {
		tx.Commit.Add(
			store.Entry{Index: owedIndex, Member: tx.ID() + " " + store.Stamp(tx.Now) + " " + r.Source},
			jobs.Mark(jobs.Comments, repos.Group(tx.Pull.Installation), tx.ID(), tx.Now),
		)
	}
	tx.Commit.Expect(receiptKey(tx.ID(), r.Source), 0)
	return tx.Commit.Save(receiptKey(tx.ID(), r.Source), r)
}

// allowance is what has been spent on people without write access.
type allowance struct {
	Hour      time.Time `json:"hour,omitzero"`
	Comments  int       `json:"comments,omitempty"`
	Reactions int       `json:"reactions,omitempty"`
}

// ration takes out of a receipt what the allowances do not cover, and charges them for the rest.
func (p *Publisher) ration(ctx context.Context, tx *reviews.Tx, r *Receipt) error {
	keys := [2]string{reviews.Key(tx.ID()) + "/allowance", "allowance/" + repos.Group(tx.Pull.Installation)}
	var spent [2]allowance
	for i, key := range keys {
		stored, version, err := store.Load[allowance](ctx, p.Store, key)
		if err != nil {
			return err
		}
		spent[i] = stored
		tx.Commit.Expect(key, version)
	}
	here, hourly := &spent[0], &spent[1]
	if hour := tx.Now.Truncate(time.Hour); !hourly.Hour.Equal(hour) {
		*hourly = allowance{Hour: hour}
	}
	if r.Answer != "" && here.Comments < strangersComments && hourly.Comments < strangersHourly {
		here.Comments++
		hourly.Comments++
	} else {
		r.Answer = ""
	}
	if r.Reaction != "" && here.Reactions < strangersReactions {
		here.Reactions++
	} else {
		r.Reaction = ""
	}
	return errors.Join(tx.Commit.Save(keys[0], here), tx.Commit.Save(keys[1], hourly))
}

// sendReceipts reads the index after the ledger, whose version then tells if another replica has sent one since.
func (pc *pullComments) sendReceipts(ctx context.Context) error {
	for member, err := range store.Members(ctx, pc.publisher.Store, store.Prefixed(owedIndex, pc.ID()+" ")) {
		if err != nil {
			return err
		}
		source := member[strings.LastIndexByte(member, ' ')+1:]
		if err := pc.sendReceipt(ctx, source); err != nil && !hopeless(err) {
			return fmt.Errorf("acknowledge %s: %w", source, err)
		}
		delete(pc.ledger.Posts, source)
		if _, err := pc.save(ctx, &store.Commit{Removes: []store.Entry{{Index: owedIndex, Member: member}}}); err != nil {
			return err
		}
	}
	return nil
}

func (pc *pullComments) sendReceipt(ctx context.Context, source string) error {
	r, _, err := store.Load[Receipt](ctx, pc.publisher.Store, receiptKey(pc.ID(), source))
	if err != nil {
		return err
	}
	if r.Reaction != "" {
		held, err := pc.save(ctx, &store.Commit{})
		if err != nil {
			return err
		}
		if err := pc.github.React(held, r.Comment, r.Conversation != 0, r.Reaction); err != nil {
			return err
		}
	}
	if r.Answer == "" {
		return nil
	}
	at := onPull(pc.github, pc.Pull.Number)
	if r.Conversation != 0 {
		at = inConversation(pc.github, pc.Pull.Number, r.Conversation)
	}
	return pc.show(ctx, draft{source, "sent", func() string { return r.Answer }}, at)
}
