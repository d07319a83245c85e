package web

import (
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	eventsPerPage = 100
	maxNote       = 2000
)

type timeline struct {
	Steps          []step
	Earlier, Later string
}

// step is one event in words. The start of a round has a Round, and heads the steps after it.
type step struct {
	Round      int
	Head       string
	Mark       badge
	Who, What  string
	Note, Link string
	At         time.Time
	Facts      []string
}

// timelineOf words the thread's latest events, or those after the one that the address names.
func (c *Console) timelineOf(v *visit, j *reviews.Judged) (timeline, error) {
	after := max(j.Head().Seq-eventsPerPage, 0)
	if asked, err := strconv.Atoi(v.field("after")); err == nil {
		after = min(max(asked, 0), after)
	}
	read, err := c.Reviews.Events(v.Context(), v.viewer.Caller, j.ID(), wire.Page{Limit: eventsPerPage, Cursor: strconv.Itoa(after)})
	if err != nil {
		return timeline{}, err
	}
	var line timeline
	if after > 0 {
		line.Earlier = strconv.Itoa(max(after-eventsPerPage, 0))
	}
	if read.NextCursor != nil {
		line.Later = *read.NextCursor
	}
	claimed := map[string]time.Time{}
	for i := range read.Events {
		e := &read.Events[i].Event
		s := stepOf(j.Thread, e)
		if e.Type == thread.TurnClaimed {
			claimed[e.Turn] = e.At
		} else if at, ok := claimed[e.Turn]; ok {
			s.Facts = append([]string{span(e.At.Sub(at))}, s.Facts...)
		}
		if s.What != "" {
			s.At, s.Note = e.At, thread.Clip(s.Note, maxNote)
			line.Steps = append(line.Steps, s)
		}
	}
	return line, nil
}

// wordings are for the events that are an actor, a verb and a reason. stepOf words the others.
var wordings = map[thread.EventType]badge{
	thread.TurnEnded(thread.Released): {"warn", "minus", "gave its turn back"},
	thread.TurnEnded(thread.Expired):  {"warn", "clock", "ran out of time"},
	thread.TurnEnded(thread.Revoked):  {"warn", "minus", "was revoked during its turn"},
	thread.RoundOverridden:            {"good", "person", "overrode the review"},
	thread.RoundResolved:              {"warn", "minus", "ended the round"},
	thread.RoundCarried:               {"good", "check", "Approvals carried over"},
	thread.RoundObstructed:            {"bad", "alert", "The review cannot start"},
	thread.PullChanged:                {"quiet", "dot", "The pull request changed"},
	thread.PolicyApplied:              {"quiet", "dot", "The policy was applied"},
	thread.FindingDismissed:           {"quiet", "person", "dismissed"},
	thread.FindingReplied:             {"quiet", "chat", "replied to"},
	thread.FixRecorded:                {"quiet", "merge", "pushed a fix for"},
	thread.CeilingReached:             {"warn", "alert", "Too many rounds have failed"},
}

var causes = map[thread.Cause]string{
	thread.Pushed: "pushed", thread.Retargeted: "new base branch", thread.Rewritten: "base branch rewritten", thread.Restarted: "restarted",
}

func stepOf(t *thread.Thread, e *thread.Event) step {
	if mark, ok := wordings[e.Type]; ok {
		return step{Mark: mark, Who: e.Actor, What: strings.TrimSpace(mark.Label + " " + render.List(e.Findings)), Note: e.Detail}
	}
	switch {
	case e.Round > t.Round(): // it has come since the thread was read
	case e.Type == thread.RoundStarted:
		cause := t.RoundAt(e.Round).Cause
		s := step{Round: e.Round, Head: e.HeadSHA, Who: e.Actor, What: causes[cause]}
		if cause == thread.Restarted {
			s.Note = e.Detail
		}
		return s
	case e.Submission != nil:
		return reviewStep(e)
	case e.Type == thread.TurnClaimed && t.Turns.Live != nil && t.Turns.Live.ID == e.Turn:
		return step{Mark: badge{Tone: "busy", Icon: "clock"}, Who: e.Actor, What: "is reviewing"}
	case e.Type == thread.TurnPlaced:
		return step{Mark: badge{Tone: "quiet", Icon: "flag"}, Who: e.Actor, What: "reserved a turn for " + e.Harness}
	case e.Type == thread.PlacementExpired:
		return step{Mark: badge{Tone: "warn", Icon: "clock"}, Who: e.Harness, What: "did not take its reserved turn"}
	case e.Type == thread.AuthorAdded:
		return step{Mark: badge{Tone: "quiet", Icon: "person"}, Who: e.Harness, What: "counts as an author"}
	case e.Type == thread.ObjectorsChanged && e.Detail == "":
		return step{Mark: badge{Tone: "quiet", Icon: "person"}, What: "No maintainer requests changes any more"}
	case e.Type == thread.ObjectorsChanged:
		return step{Mark: badge{Tone: "bad", Icon: "person"}, What: "Changes are requested on GitHub by " + e.Detail}
	case e.Type == thread.ReviewsVoided:
		return step{Mark: badge{Tone: "warn", Icon: "minus"}, Who: e.Harness, What: "has lost its say", Note: e.Detail}
	case e.Type == thread.StateChanged:
		_, reason, _ := strings.Cut(e.Detail, "/")
		if mark := threadBadge(consensus.Reason(reason)); consensus.Reason(reason).State() != consensus.Open {
			return step{Mark: mark, What: mark.Label, Facts: []string{strings.ReplaceAll(reason, "_", " ")}}
		}
	}
	return step{}
}

var verdicts = map[thread.Verdict]badge{
	thread.Approve:        {"good", "check", "approved"},
	thread.RequestChanges: {"bad", "cross", "requested changes"},
	thread.Comment:        {"quiet", "chat", "advised"},
}

func reviewStep(e *thread.Event) step {
	said := e.Submission
	s := step{Mark: verdicts[said.Verdict], Who: e.Actor, What: verdicts[said.Verdict].Label, Note: said.Note, Link: said.VerdictURL}
	if said.Usage != nil && said.Usage.CostUSD > 0 {
		s.Facts = append(s.Facts, dollars(said.Usage.CostUSD))
	}
	if said.Usage != nil && said.Usage.Model != "" {
		s.Facts = append(s.Facts, said.Usage.Model)
	}
	if len(e.Findings) > 0 {
		s.Facts = append(s.Facts, "raised "+render.List(e.Findings))
	}
	return s
}
