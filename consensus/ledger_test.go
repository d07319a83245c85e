package consensus_test

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/thread"
)

// ledger is a second, naive account of a history. It is written from the commands that were accepted and reads
// nothing of the thread, so that the properties do not take the rules' word for anything.
type ledger struct {
	rounds   []ledgerRound
	verdicts []*ledgerVerdict
	findings []*ledgerFinding
	authors  []string
	revoked  []string
	objected bool
	closed   bool
	// unsure is set once a review that may or may not have been carried turns out to be an author's. The ledger
	// cannot tell whether its votes stand.
	unsure bool

	holder      string
	holderRound int
	expires     time.Time
	spent       int
}

type ledgerRound struct {
	head, base, pusher string
	carriesFrom        int // the first round whose approvals could have been carried here
	overridden         bool
}

type ledgerVerdict struct {
	harness    string
	round      int
	late, void bool
	grounds    []*ledgerFinding
}

type ledgerFinding struct {
	title               string
	round               int
	blocking, dismissed bool
	votes               []ledgerVote
}

type ledgerVote struct {
	*ledgerVerdict
	choice string
}

func (l *ledger) round() int            { return len(l.rounds) - 1 }
func (l *ledger) current() *ledgerRound { return &l.rounds[l.round()] }

func (l *ledger) finding(id string) *ledgerFinding {
	n, _ := strconv.Atoi(id[1:])
	return l.findings[n-1]
}

// note takes in an accepted command.
func (l *ledger) note(c command, p *thread.Policy, now time.Time) {
	switch who := c.word(0); c.verb {
	case "open":
		l.rounds = []ledgerRound{{head: "h1", base: "main", pusher: "dev"}}
	case "push":
		if who != l.current().head {
			next := ledgerRound{head: who, base: l.current().base, carriesFrom: len(l.rounds)}
			if p.CarryOver && c.has("same-diff") {
				next.carriesFrom = l.current().carriesFrom
			}
			l.rounds = append(l.rounds, next)
		}
		l.pushed(who, c.options["by"])
	case "pusher":
		l.pushed(who, c.word(1))
	case "retarget", "restart":
		next := ledgerRound{head: l.current().head, base: l.current().base, pusher: l.current().pusher, carriesFrom: len(l.rounds)}
		if c.verb == "restart" {
			l.rounds, l.spent = append(l.rounds, next), 0
		} else if next.base != who {
			next.base = who
			l.rounds = append(l.rounds, next)
		}
	case "claim":
		l.claim(who, now)
	case "abandon":
		l.endTurn()
	case "approve", "object", "advise":
		l.claim(who, now)
		l.review(c, p.Quorum)
		l.endTurn()
	case "revoke":
		l.revoked = append(l.revoked, who)
		l.void(func(v *ledgerVerdict) bool { return v.harness == who })
	case "record-fix":
		l.addAuthor(who)
	case "reply":
		if author := c.options["as"]; author != "" {
			l.addAuthor(author)
		}
	case "dismiss":
		l.finding(who).dismissed = true
	case "override":
		l.current().overridden = true
	case "objectors":
		l.objected = who != ""
	case "close", "reopen":
		l.closed = c.verb == "close"
	}
	if l.holder != "" && (!now.Before(l.expires) || slices.Contains(l.revoked, l.holder)) {
		l.endTurn()
	}
}

func (l *ledger) claim(who string, now time.Time) {
	if l.holder == "" {
		l.holder, l.holderRound, l.expires = who, l.round(), now.Add(lease)
	}
}

func (l *ledger) endTurn() {
	l.holder = ""
	l.spent++
}

func (l *ledger) pushed(head, login string) {
	for i := range l.rounds {
		if r := &l.rounds[i]; r.head == head && r.pusher == "" {
			r.pusher = login
		}
	}
	if slug, ok := strings.CutSuffix(login, "-bot"); ok {
		l.addAuthor(slug)
	}
}

func (l *ledger) addAuthor(slug string) {
	if slices.Contains(l.authors, slug) {
		return
	}
	l.authors = append(l.authors, slug)
	l.void(func(v *ledgerVerdict) bool {
		itsWork := slices.ContainsFunc(l.rounds[:v.round+1], func(r ledgerRound) bool { return r.pusher == slug+"-bot" })
		itsWork = itsWork || l.rounds[v.round].head == l.current().head
		l.unsure = l.unsure || related(v.harness, slug) && !itsWork && v.round >= l.current().carriesFrom
		return related(v.harness, slug) && itsWork
	})
}

func (l *ledger) void(when func(*ledgerVerdict) bool) {
	for _, v := range l.verdicts {
		v.void = v.void || when(v)
	}
}

func (l *ledger) separate(slug string) bool {
	return !slices.ContainsFunc(l.authors, func(author string) bool { return related(slug, author) })
}

// review relies on the histories giving every new finding a new title.
func (l *ledger) review(c command, quorum int) {
	v := &ledgerVerdict{harness: c.word(0), round: l.holderRound, late: l.holderRound != l.round()}
	choices := map[*ledgerFinding]string{}
	for _, choice := range []string{"confirm", "deny", "fixed"} {
		for _, id := range c.list(choice) {
			choices[l.finding(id)] = choice
		}
	}
	for _, report := range c.list("report") {
		title, severity, _ := strings.Cut(report, ":")
		i := slices.IndexFunc(l.findings, func(f *ledgerFinding) bool { return f.title == title })
		if i < 0 {
			i = len(l.findings)
			l.findings = append(l.findings, &ledgerFinding{title: title, round: v.round, blocking: severity == ""})
		}
		choices[l.findings[i]] = "confirm"
	}
	if c.verb == "advise" {
		return
	}
	for _, f := range l.findings {
		if choices[f] == "" && c.options["stance"] == "confirm" && f.blocking && l.status(f, v.round, quorum) == "open" {
			choices[f] = "confirm"
		}
		if choices[f] != "" {
			f.votes = append(f.votes, ledgerVote{v, choices[f]})
		}
		if choices[f] == "confirm" && f.blocking {
			v.grounds = append(v.grounds, f)
		}
	}
	l.verdicts = append(l.verdicts, v)
}

// standingVotes is each family's vote that counts in a round.
func (l *ledger) standingVotes(f *ledgerFinding, round int) map[string]ledgerVote {
	faulty := map[string]bool{l.rounds[f.round].head: true}
	for _, v := range f.votes {
		if v.choice == "confirm" {
			faulty[l.rounds[v.round].head] = true
		}
	}
	latest := map[string]ledgerVote{}
	for _, v := range f.votes {
		lapsed := v.choice == "fixed" && slices.ContainsFunc(l.rounds[v.round+1:round+1], func(r ledgerRound) bool { return faulty[r.head] })
		if !lapsed && (!v.void || v.choice == "confirm") {
			latest[family(v.harness)] = v
		}
	}
	return latest
}

func (l *ledger) status(f *ledgerFinding, round, quorum int) string {
	by := map[string][]int{}
	for _, v := range l.standingVotes(f, round) {
		by[v.choice] = append(by[v.choice], v.round)
	}
	confirms, against, mended := len(by["confirm"]), len(by["deny"])+len(by["fixed"]), 0
	for _, at := range by["fixed"] {
		if confirms > 0 && at > slices.Max(by["confirm"]) {
			mended++
		}
	}
	switch {
	case f.dismissed:
		return "dismissed"
	case confirms == 0 && len(by["fixed"]) > 0, mended >= min(quorum, 2):
		return "fixed"
	case confirms == 0 && against > 0:
		return "withdrawn"
	case against > max(confirms, 1):
		return "refuted"
	}
	return "open"
}

// agreed reports whether the verdicts given since a round amount to consensus.
func (l *ledger) agreed(since int, p *thread.Policy) bool {
	latest := map[string]*ledgerVerdict{}
	for _, v := range l.verdicts {
		if v.round >= since && !v.late {
			latest[family(v.harness)] = v
		}
	}
	approvals := 0
	for name, v := range latest {
		if v.void || !l.separate(v.harness) {
			delete(latest, name)
		} else if !slices.ContainsFunc(v.grounds, func(f *ledgerFinding) bool { return !f.dismissed }) {
			approvals++
		}
	}
	blocked := slices.ContainsFunc(l.findings, func(f *ledgerFinding) bool { return f.blocking && l.status(f, l.round(), p.Quorum) == "open" })
	missing := slices.ContainsFunc(p.RequiredReviewers, func(name string) bool { return latest[name] == nil })
	return approvals >= p.Quorum && !blocked && !missing && !l.objected && l.holder == ""
}

// reviews counts the current round's reviews.
func (l *ledger) reviews() (n int) {
	for _, v := range l.verdicts {
		if v.round == l.round() && !v.late {
			n++
		}
	}
	return n
}
