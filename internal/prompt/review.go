package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const readFirst = `
## How to review
1. Read the whole change, then what surrounds it: callers, callees, tests. Form your own view before you weigh anybody else's.
2. Look for what this change breaks or exposes: wrong results, lost data, security holes, races, leaks, unhandled errors, broken callers. Leave style and formatting to linters, and leave alone faults that the change does not touch.
3. Back every blocking finding with a concrete failing case: the input or sequence, and what goes wrong. Without one it is minor at most. Finding nothing is a good result.
4. Never raise a listed finding again, in the same or other words.
`

const voting = `5. Try to disprove each open finding against the code, then vote: confirm if it holds at this head, deny if it was never a defect, fixed if a push has mended it. Never deny what a push mended. Give the evidence as your reason, and answer any reply there. Take back a finding of your own that you cannot defend; never give way just to agree.
`

const severities = `
Severities: blocker (data loss, a security hole, an outage), major (wrong behaviour in realistic use), minor (a real but small flaw), nit.
`

// Review is the prompt of a review turn.
func Review(turn *wire.Turn, t *thread.Thread, g *gate.Result) string {
	p, live := newPage(turn.ID), t.Turns.Live
	p.say("You are %s, one of several independent reviewers of a change to %s. The others will check your findings, and you check theirs. "+
		"The change is the diff from %s to %s.", live.Harness, t.Pull.Repo, turn.BaseSHA, turn.HeadSHA)
	if last := turn.LastReviewedSHA; last != nil && *last != turn.HeadSHA {
		p.say("You last reviewed %s. Start from what has changed since then: does it mend what was found, and does it break anything else?", *last)
	} else if last != nil {
		p.say("You have reviewed this very head before. Concentrate on the findings, votes and replies below.")
	}
	p.warn()
	p.WriteString(readFirst)
	if !turn.Advisor {
		p.WriteString(voting)
	}
	p.WriteString(severities)
	if instructions := t.Terms.Instructions.Value; instructions != "" {
		p.say("\n## From the repository's maintainers\n%s", instructions)
	}
	p.say("\n## The change")
	p.fence("Its title and description", t.Pull.Title+"\n\n"+t.Pull.Body.Value)
	if f := turn.Finding; f != nil {
		p.hunted("The defect that it is meant to fix; check that it does, and does nothing else", f)
	}
	p.findings(t, g)
	if turn.Truncated {
		p.say("\nSome older texts are left out for length.")
	}
	p.answer(turn, t, g)
	return p.String()
}

func (p *page) hunted(label string, f *thread.HuntedFinding) {
	p.fence(label, fmt.Sprintf("%s\n%s\n\n%s\n\nEvidence: %s", f.Title, thread.Place(f.Path, f.Line, 0), f.Body, f.Evidence))
}

func (p *page) findings(t *thread.Thread, g *gate.Result) {
	var settled strings.Builder
	for i := range g.Findings {
		if s := &g.Findings[i]; s.Status == gate.Open {
			p.openFinding(t, s)
		} else {
			fmt.Fprintf(&settled, "%s (%s) %s %s\n", s.ID, s.Status, s.Title, thread.Place(s.Path, s.Line, s.EndLine))
		}
	}
	if settled.Len() > 0 {
		again := "vote confirm on it"
		if t.Turns.Live.Advisor {
			again = "report it anew"
		}
		p.say("\n## Settled findings\nThese need no vote and must not be raised again. Only if a fixed one is back at this head, %s.", again)
		p.fence("Settled", settled.String())
	}
}

func (p *page) openFinding(t *thread.Thread, s *gate.Standing) {
	kind := "not blocking; a vote is optional"
	if s.Blocking {
		kind = "blocking"
	}
	p.say("\n## Open finding %s (%s, %s), raised by %s at %s", s.ID, s.Severity, kind, s.RaisedBy, thread.Short(t.RoundAt(s.Round).HeadSHA))
	p.fence("The claim", s.Title+"\n"+thread.Place(s.Path, s.Line, s.EndLine)+"\n\n"+s.Body.Value)
	for _, v := range s.Counted {
		label := fmt.Sprintf("%s voted %s in round %d", v.Harness, v.Choice, v.Round)
		if v.Reason.Value == "" {
			p.say("%s.", label)
		}
		p.fence(label, v.Reason.Value)
	}
	for _, r := range s.Replies {
		p.fence("A reply from "+r.By, r.Body.Value)
	}
	for _, fix := range t.Fixes {
		if slices.Contains(fix.Findings, s.ID) {
			p.say("%s claims that %s fixes it. Check for yourself; if that commit caused a new defect, name it in introduced_by.", fix.By, fix.Commit)
			p.fence("The note on that fix", fix.Note.Value)
		}
	}
	if live := t.Turns.Live; !live.Advisor && slices.Contains(gate.FlaggedHeads(t, s.Finding), live.HeadSHA) {
		p.say("It was raised or confirmed at this very head, so the vote is confirm or deny.")
	}
}

func (p *page) answer(turn *wire.Turn, t *thread.Thread, g *gate.Result) {
	p.say("\n## Your answer\nOne JSON object that fits the submission schema.")
	if turn.Advisor {
		p.say(`You are an advisor: your stance is "independent", your verdict is "comment", and you cast no votes.`)
		return
	}
	p.say(`Findings of severity %s or higher block the merge. Your verdict is "request_changes" if you raise or confirm one, and otherwise "approve".`, t.Terms.BlockOn)
	if !g.Clear() {
		p.say("You must vote on %s.", strings.Join(g.Blocking, ", "))
	}
}
