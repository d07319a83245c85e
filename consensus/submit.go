package consensus

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// Submit records the live turn's review, which is normalized, and ends the turn. The review belongs to the round in
// which the turn was claimed.
func Submit(t *thread.Thread, s *thread.Submission, roster *thread.Roster, now time.Time) error {
	turn := t.Turns.Live
	if turn == nil {
		return thread.Refuse(thread.TurnLost, "the turn has ended; claim a new one")
	}
	if err := checkJudge(t, turn.Harness, roster); err != nil {
		return err
	}
	b, err := readBallot(t, s)
	if err != nil {
		return err
	}
	review := thread.Review{
		Harness: turn.Harness, Family: turn.Family, Round: turn.Round, Stance: s.Stance, Verdict: s.Verdict,
		Note: thread.Prose(s.Note), VerdictURL: s.VerdictURL, Usage: s.Usage, ClaimedAt: turn.ClaimedAt, At: now,
		Seen: turn.Seen, Clock: t.Tick(), Grounds: b.grounds, Late: turn.Round != t.Round(),
	}
	event := thread.Event{Submission: s}
	for _, f := range b.raised {
		f.Clock = review.Clock
		t.Findings = append(t.Findings, f)
		event.Findings = append(event.Findings, f.ID)
	}
	for i, v := range b.votes {
		if v.Choice != "" {
			v.Harness, v.Family, v.Round, v.Clock = turn.Harness, turn.Family, turn.Round, review.Clock
			t.Findings[i].Votes = append(t.Findings[i].Votes, v)
		}
	}
	t.Reviews = append(t.Reviews, review)
	t.ActiveAt = now
	endTurn(t, thread.Submitted, false, event, now)
	if review.Late && t.RoundAt(turn.Round+1).Cause != thread.Restarted {
		failIfBlocked(t, turn.Round)
	}
	speaker := turn.Family
	if turn.Advisor {
		speaker = "" // it has no voice, so its findings are news even to its own family
	}
	conclude(t, speaker, now)
	return nil
}

// ballot is a submission read against its thread.
type ballot struct {
	t       *thread.Thread
	turn    *thread.Turn
	gate    gate.Result
	raised  []thread.Finding
	votes   []thread.Vote // by finding index, the raised ones last; an empty Choice is no vote
	grounds []int
}

func readBallot(t *thread.Thread, s *thread.Submission) (*ballot, error) {
	turn := t.Turns.Live
	switch {
	case turn.Advisor && s.Verdict != thread.Comment:
		return nil, thread.Invalidf("verdict", "must be comment, since an advisor only raises findings")
	case turn.Advisor && len(s.Votes) > 0:
		return nil, thread.Invalidf("votes", "must be empty, since an advisor only raises findings")
	case !turn.Advisor && s.Verdict == thread.Comment:
		return nil, thread.Invalidf("verdict", "must be approve or request_changes; comment is for advisors")
	}
	b := &ballot{t: t, turn: turn, gate: gate.Evaluate(t, turn.Round), votes: make([]thread.Vote, len(t.Findings))}
	if err := b.readVotes(s.Votes); err != nil {
		return nil, err
	}
	if err := b.readFindings(s.Findings); err != nil || turn.Advisor {
		return b, err
	}
	if err := b.fillVotes(s); err != nil {
		return nil, err
	}
	return b, b.checkVerdict(s.Verdict)
}

func (b *ballot) readVotes(votes []thread.SubmittedVote) error {
	for n, v := range votes {
		i := b.t.FindingIndex(v.Finding)
		switch {
		case i < 0:
			return thread.Invalidf(fmt.Sprintf("votes[%d].finding", n), "names no finding of this thread; one that you raise needs no vote")
		case b.votes[i].Choice != "":
			return thread.Invalidf(fmt.Sprintf("votes[%d].finding", n), "is a second vote on %s; send one", thread.FindingID(i))
		case v.Vote == thread.Fixed && slices.Contains(gate.FlaggedHeads(b.t, &b.t.Findings[i]), b.turn.HeadSHA):
			return thread.Refuse(thread.FixNeedsNewHead, "%s was raised or confirmed at this very commit, so it cannot be fixed here; vote confirm or deny", thread.FindingID(i))
		}
		b.votes[i] = thread.Vote{Choice: v.Vote, Reason: thread.Prose(v.Reason)}
	}
	return nil
}

func (b *ballot) readFindings(findings []thread.SubmittedFinding) error {
	for n, i := range b.gate.Repeats(findings, b.turn.Advisor) {
		switch f := findings[n]; {
		case i < 0:
			if err := b.raise(n, f); err != nil {
				return err
			}
		case b.turn.Advisor, b.votes[i].Choice == thread.Confirm:
		case b.votes[i].Choice == "":
			b.votes[i] = thread.Vote{Choice: thread.Confirm, Reason: thread.Prose(f.Body)}
		default:
			return thread.Invalidf(fmt.Sprintf("findings[%d]", n), "repeats %s, which you vote against; drop the finding or the vote", thread.FindingID(i))
		}
	}
	return nil
}

func (b *ballot) raise(n int, f thread.SubmittedFinding) error {
	if len(b.votes) == thread.MaxThreadFindings {
		return thread.Invalidf("findings", "would take the thread past its limit of %d; send at most %d new ones", thread.MaxThreadFindings, len(b.raised))
	}
	if f.IntroducedBy != "" {
		round := b.t.LastRoundAt(f.IntroducedBy)
		if round == 0 {
			return thread.Invalidf(fmt.Sprintf("findings[%d].introduced_by", n), "must be one of this thread's heads; leave it out if unsure")
		}
		f.IntroducedBy = b.t.RoundAt(round).HeadSHA
	}
	b.raised = append(b.raised, thread.Finding{
		ID: thread.FindingID(len(b.votes)), Severity: f.Severity, Title: f.Title, Body: thread.Prose(f.Body),
		Path: f.Path, Line: f.Line, EndLine: f.EndLine, Suggestion: thread.Prose(f.Suggestion), IntroducedBy: f.IntroducedBy,
		RaisedBy: b.turn.Harness, Family: b.turn.Family, Advisor: b.turn.Advisor, Round: b.turn.Round,
	})
	var vote thread.Vote
	if !b.turn.Advisor {
		vote.Choice = thread.Confirm
	}
	b.votes = append(b.votes, vote)
	return nil
}

// fillVotes applies the stance, and refuses a review that leaves an open blocking finding without a vote. An
// objector cannot know of a dismissal during its turn, so its stance still covers that finding.
func (b *ballot) fillVotes(s *thread.Submission) error {
	var missing []string
	for i := range b.gate.Findings {
		f := &b.gate.Findings[i]
		justDismissed := f.Dismissal != nil && f.TurnedAt > b.turn.Seen && s.Verdict == thread.RequestChanges
		switch {
		case b.votes[i].Choice != "":
		case s.Stance == thread.StanceConfirm && (f.Holds() || justDismissed):
			b.votes[i].Choice = thread.Confirm
		case f.Holds():
			missing = append(missing, f.ID)
		}
	}
	if len(missing) > 0 {
		return thread.Refuse(thread.VotesMissing, "vote confirm, deny or fixed on %s", strings.Join(missing, ", "))
	}
	return nil
}

func (b *ballot) checkVerdict(verdict thread.Verdict) error {
	var named []string
	for i, v := range b.votes {
		var f *thread.Finding
		if known := len(b.t.Findings); i < known {
			f = &b.t.Findings[i]
		} else {
			f = &b.raised[i-known]
		}
		if v.Choice == thread.Confirm && f.Severity.AtLeast(b.t.Terms.BlockOn) {
			b.grounds = append(b.grounds, i)
			named = append(named, fmt.Sprintf("%s (%q)", f.ID, f.Title))
		}
	}
	switch {
	case verdict == thread.RequestChanges && len(named) == 0:
		return thread.Refuse(thread.ObjectionNeedsFinding, "request_changes must raise or confirm a finding of severity %s or higher; otherwise approve", b.t.Terms.BlockOn)
	case verdict == thread.Approve && len(named) > 0:
		return thread.Refuse(thread.ApprovalContradictsFinding, "you approve, yet raise or confirm the blocking %s; request changes, or take that back", strings.Join(named, ", "))
	}
	return nil
}
