package consensus

import (
	"slices"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// Voice is where one family stands in a round.
type Voice struct {
	Family   string
	Review   *thread.Review // its latest
	Approves bool
	News     bool // something has happened since it claimed that review which it should answer
	Replied  bool // that news includes a reply

	index int
}

func (j *Judgement) voiceOf(family string) *Voice {
	if i := slices.IndexFunc(j.Voices, func(v Voice) bool { return v.Family == family }); i >= 0 {
		return &j.Voices[i]
	}
	return nil
}

// voices lists the families that have reviewed a round, in the order of their latest reviews. A void review speaks
// only while a finding behind it is open; after that its family is free to review again.
func voices(t *thread.Thread, round int, g *gate.Result) []Voice {
	var all []Voice
	for i := range t.Reviews {
		r := &t.Reviews[i]
		counts := r.Round == round && r.Voiced() || slices.Contains(t.RoundAt(round).Carried, i)
		if counts || r.Late && r.Verdict == thread.RequestChanges { // a late objection takes back a carried approval
			all = slices.DeleteFunc(all, func(v Voice) bool { return v.Family == r.Family })
		}
		if counts && (!r.Void || groundsHold(r, g)) {
			all = append(all, Voice{Family: r.Family, Review: r, index: i})
		}
	}
	for i := range all {
		v := &all[i]
		v.Approves = !slices.ContainsFunc(v.Review.Grounds, func(f int) bool { return g.Findings[f].Status != gate.Dismissed })
		for f := range g.Findings {
			v.Replied = v.Replied || repliedTo(v.Review, &g.Findings[f])
			v.News = v.News || challenged(v.Review, &g.Findings[f])
		}
		v.News = v.News || v.Replied || groundsGone(v.Review, g)
	}
	return all
}

// challenged: since the claim, another has opened this blocking finding or opposed the reviewer's vote on it. Once
// it is disputed both sides have spoken, and a further word would only repeat them.
func challenged(r *thread.Review, s *gate.Standing) bool {
	if !s.Holds() {
		return false
	}
	if s.TurnedAt > r.Seen && s.TurnedBy != r.Family {
		return true
	}
	own := s.VoteOf(r.Family)
	return own != nil && !s.Disputed && slices.ContainsFunc(s.Counted, func(v *thread.Vote) bool {
		return v.Clock > r.Seen && v.Against() != own.Against()
	})
}

// groundsGone: the last finding behind the reviewer's objection has closed since the claim.
func groundsGone(r *thread.Review, g *gate.Result) bool {
	return !groundsHold(r, g) && slices.ContainsFunc(r.Grounds, func(f int) bool { return g.Findings[f].TurnedAt > r.Seen })
}

func groundsHold(r *thread.Review, g *gate.Result) bool {
	return slices.ContainsFunc(r.Grounds, func(f int) bool { return g.Findings[f].Holds() })
}

// repliedTo: since the claim, somebody has replied to this open finding, which the reviewer confirms.
func repliedTo(r *thread.Review, s *gate.Standing) bool {
	if s.Status != gate.Open || len(s.Replies) == 0 || s.Replies[len(s.Replies)-1].Clock <= r.Seen {
		return false
	}
	own := s.VoteOf(r.Family)
	return own != nil && !own.Against()
}
