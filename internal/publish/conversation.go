package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// FindingAt is the id of the finding that a review comment shows, or "". A review's answer does not name its comments,
// so GitHub is asked while any is unnamed; that also covers a reply that is faster than the review's answer.
func (p *Publisher) FindingAt(ctx context.Context, repo *repos.Repo, t *thread.Thread, comment int64) (string, error) {
	l, _, err := store.Load[ledger](ctx, p.Store, ledgerKey(t.ID()))
	if err != nil || comment == 0 {
		return "", err
	}
	var unnamed []string
	for id, placed := range l.Findings {
		if l.Posts[id].ID == comment {
			return id, nil
		}
		if placed.hasConversation() && l.Posts[id].ID == 0 {
			unnamed = append(unnamed, id)
		}
	}
	if len(unnamed) == 0 {
		return "", nil
	}
	gh := p.Repos.GitHub(repo)
	own, err := ownPosts(ctx, gh, t, inConversation(gh, t.Pull.Number, 0))
	if i := slices.IndexFunc(unnamed, func(id string) bool { return own[id] == comment }); i >= 0 {
		return unnamed[i], nil
	}
	return "", err
}

func (p placement) hasConversation() bool { return p.Inline && !p.Gone }

func (pc *pullComments) findingDraft(s *gate.Standing) draft {
	return draft{s.ID, string(s.Status), func() string { return render.FindingComment(pc.Thread, s, pc.ledger.Findings[s.ID].Exact) }}
}

// updateConversations posts the reviewers' answers under each finding, and has its comment tell its status.
func (pc *pullComments) updateConversations(ctx context.Context) error {
	for _, s := range pc.posted() {
		placed := pc.ledger.Findings[s.ID]
		var drafts []draft
		for _, v := range answers(pc.Thread, s.Finding, placed.Clock) {
			drafts = append(drafts, draft{fmt.Sprintf("answer-%s-%d", s.ID, v.Clock), "sent", func() string { return render.Answer(v) }})
		}
		if !placed.Inline {
			if err := pc.answerOnPull(ctx, s.ID, drafts); err != nil {
				return err
			}
		}
		if !placed.hasConversation() {
			continue
		}
		for _, d := range append(drafts, pc.findingDraft(s)) {
			if known := pc.ledger.Posts[d.name]; known.Shows == d.edition && (known.ID != 0 || d.name == s.ID) {
				continue
			}
			if err := pc.converse(ctx, s.ID, d); err != nil {
				return err
			}
		}
	}
	return nil
}

// answerOnPull posts the answers on a finding that stands in a review's body, which has no conversation.
func (pc *pullComments) answerOnPull(ctx context.Context, finding string, drafts []draft) error {
	for _, d := range drafts {
		named := draft{d.name, d.edition, func() string { return "**" + finding + "** · " + d.body() }}
		if err := pc.show(ctx, named, onPull(pc.github, pc.Pull.Number)); err != nil && !hopeless(err) {
			return err
		}
	}
	return nil
}

// converse shows a post in a finding's conversation, if that is still there.
func (pc *pullComments) converse(ctx context.Context, finding string, d draft) error {
	if err := pc.nameComments(ctx); err != nil || pc.ledger.Findings[finding].Gone {
		return err
	}
	err := pc.show(ctx, d, inConversation(pc.github, pc.Pull.Number, pc.ledger.Posts[finding].ID))
	if errors.Is(err, github.ErrNotFound) {
		pc.place(finding, func(p *placement) { p.Gone = true })
		return pc.record(ctx)
	}
	if hopeless(err) {
		return nil
	}
	return err
}

func (pc *pullComments) place(finding string, change func(*placement)) {
	placed := pc.ledger.Findings[finding]
	change(&placed)
	pc.ledger.Findings[finding] = placed
}

// nameComments learns the ids of all the findings' comments, with one list, when the first is needed.
func (pc *pullComments) nameComments(ctx context.Context) error {
	unnamed := slices.DeleteFunc(pc.posted(), func(s *gate.Standing) bool {
		return !pc.ledger.Findings[s.ID].hasConversation() || pc.ledger.Posts[s.ID].ID != 0
	})
	if len(unnamed) == 0 {
		return nil
	}
	own, err := ownPosts(ctx, pc.github, pc.Thread, inConversation(pc.github, pc.Pull.Number, 0))
	if err != nil {
		return err
	}
	for _, s := range unnamed {
		pc.ledger.Posts[s.ID] = post{ID: own[s.ID], Shows: pc.ledger.Posts[s.ID].Shows}
		pc.place(s.ID, func(p *placement) { p.Gone = own[s.ID] == 0 })
	}
	return pc.record(ctx)
}

// answers lists the votes, after a clock, with which a family that had not spoken against a finding met a new reply.
func answers(t *thread.Thread, f *thread.Finding, after int) []*thread.Vote {
	if len(f.Replies) == 0 {
		return nil
	}
	seenBy := map[int]int{} // by a review's clock
	for i := range t.Reviews {
		seenBy[t.Reviews[i].Clock] = t.Reviews[i].Seen
	}
	var all []*thread.Vote
	previous := map[string]*thread.Vote{}
	for i := range f.Votes {
		v, last := &f.Votes[i], previous[f.Votes[i].Family]
		previous[v.Family] = v
		isNews := func(r thread.Reply) bool {
			return r.Clock <= seenBy[v.Clock] && (last == nil || !last.Against() && r.Clock > seenBy[last.Clock])
		}
		if v.Clock > after && !v.Void && slices.ContainsFunc(f.Replies, isNews) {
			all = append(all, v)
		}
	}
	return all
}

// resolve folds the conversations of closed findings, and unfolds those of reopened ones. It acts only when a finding
// turns, so what a person has done to a conversation stands until then.
func (pc *pullComments) resolve(ctx context.Context) error {
	if err := pc.fold(ctx, false, pc.github.ReopenConversation); err != nil {
		return err
	}
	return pc.fold(ctx, true, pc.github.ResolveConversation)
}

func (pc *pullComments) fold(ctx context.Context, closed bool, send func(context.Context, int, ...int64) error) error {
	var turned []string
	var firsts []int64
	for _, s := range pc.posted() {
		if placed := pc.ledger.Findings[s.ID]; placed.hasConversation() && (s.Status != gate.Open) == closed && (placed.Unsure || placed.Folded != closed) {
			turned, firsts = append(turned, s.ID), append(firsts, pc.ledger.Posts[s.ID].ID)
			pc.place(s.ID, func(p *placement) { p.Unsure = true })
		}
	}
	if len(turned) == 0 {
		return nil
	}
	held, err := pc.intend(ctx)
	if err != nil {
		return err
	}
	err = send(held, pc.Pull.Number, firsts...)
	if _, withheld := errors.AsType[*github.PermissionError](err); withheld { // it takes contents=write, which an owner may well refuse
		pc.publisher.Reviews.Log.WarnContext(ctx, "conversations are left as they are", "thread", pc.ID(), "error", err)
	} else if err != nil && !hopeless(err) {
		return fmt.Errorf("resolve or reopen conversations: %w", err)
	}
	for _, id := range turned {
		pc.place(id, func(p *placement) { p.Folded, p.Unsure = closed, false })
	}
	return pc.record(ctx)
}
