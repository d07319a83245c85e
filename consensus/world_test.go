package consensus_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

const lease = 15 * time.Minute

var start = time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC)

// command is one line of a scenario: a verb, then words and name=value options.
type command struct {
	verb, rest string
	words      []string
	options    map[string]string
}

func parse(line string) command {
	c := command{options: map[string]string{}}
	c.verb, c.rest, _ = strings.Cut(line, " ")
	for field := range strings.FieldsSeq(c.rest) {
		if name, value, ok := strings.Cut(field, "="); ok {
			c.options[name] = value
		} else {
			c.words = append(c.words, field)
		}
	}
	return c
}

func (c command) word(i int) string {
	if i < len(c.words) {
		return c.words[i]
	}
	return ""
}

func (c command) has(word string) bool { return slices.Contains(c.words, word) }

func (c command) list(option string) []string {
	return strings.FieldsFunc(c.options[option], func(r rune) bool { return r == ',' })
}

// sha spells the heads h1 to h9 as commits, and leaves other text alone.
func sha(head string) string {
	if len(head) == 2 && head[0] == 'h' {
		return strings.Repeat(head[1:], 40)
	}
	return head
}

type fataler interface {
	Fatalf(format string, args ...any)
}

// world drives one thread as a server does, and stands in for GitHub, the roster and the clock.
type world struct {
	tb     fataler
	t      *thread.Thread
	roster *thread.Roster
	now    time.Time

	policy   thread.Policy
	problem  string
	pull     thread.Pull
	change   thread.Change
	sameDiff bool
	offline  bool // the policy cannot be read
}

func newWorld(tb fataler) *world {
	return &world{
		tb: tb, t: &thread.Thread{}, roster: &thread.Roster{Harnesses: map[string]*thread.Harness{}},
		now: start, policy: thread.DefaultPolicy(),
		pull: thread.Pull{RepoID: 1, Repo: "acme/shop", Installation: 1, Number: 7, BaseRef: "main"},
	}
}

func (w *world) opened() bool { return w.t.Round() > 0 }

func (w *world) judge() *consensus.Judgement { return consensus.Judge(w.t, w.now) }

func (w *world) slugs() []string { return slices.Sorted(maps.Keys(w.roster.Harnesses)) }

// do runs one command, and fails the test if a refusal changes the thread.
func (w *world) do(line string) error {
	c := parse(line)
	run, ok := verbs[c.verb]
	if !ok {
		w.tb.Fatalf("unknown command %q", line)
	}
	w.t.Events = nil
	if err := w.unchangedIfRefused(func() error { return run(w, c) }); err != nil || !w.opened() {
		return err
	}
	consensus.Advance(w.t, w.roster, w.now)
	if !w.t.Terms.Read && !w.offline {
		w.readTerms()
	}
	return nil
}

func (w *world) unchangedIfRefused(transition func() error) error {
	before, events := w.snapshot(), len(w.t.Events)
	err := transition()
	if err != nil && (thread.CodeOf(err) == "" || w.snapshot() != before || len(w.t.Events) != events) {
		w.tb.Fatalf("%v is no refusal, or changed the thread from\n%s\nto\n%s", err, before, w.snapshot())
	}
	return err
}

func (w *world) snapshot() string {
	data, err := store.Encode(w.t)
	if err != nil {
		w.tb.Fatalf("encode the thread: %v", err)
	}
	return string(data)
}

func (w *world) restore(snapshot string) *thread.Thread {
	var t thread.Thread
	if err := store.Decode([]byte(snapshot), &t); err != nil {
		w.tb.Fatalf("decode the thread: %v", err)
	}
	return &t
}

func (w *world) readTerms() {
	if approvals, _ := consensus.Carriable(w.t, w.roster); w.policy.CarryOver && w.sameDiff && len(approvals) > 0 {
		consensus.Carry(w.t, approvals, w.now)
	}
	w.change.SolePusher = w.t.SolePusher()
	terms := w.policy.Terms(w.change)
	terms.Problem = w.problem
	consensus.Apply(w.t, terms, w.now)
}

// edit changes the pull request on GitHub and delivers the news.
func (w *world) edit(change func(*thread.Pull)) error {
	change(&w.pull)
	w.pull.UpdatedAt = w.pull.UpdatedAt.Add(time.Second)
	consensus.Observe(w.t, w.pull, w.now)
	return nil
}

// push has the pull request's author push, unless by= names another login or, left empty, nobody.
func (w *world) push(head string, c command) error {
	if head != w.pull.HeadSHA {
		w.change = thread.Change{Files: c.list("files"), Outsider: c.has("outsider")}
		w.sameDiff = c.has("same-diff")
	}
	pusher, named := c.options["by"]
	if !named {
		pusher = w.pull.Author
	}
	err := w.edit(func(p *thread.Pull) { p.HeadSHA = head })
	consensus.PushedBy(w.t, head, pusher)
	return err
}

func (w *world) claim(slug string) error {
	turn := thread.Turn{
		ID: fmt.Sprint("turn-", w.t.Clock), Harness: slug, Lease: lease, MaxSteps: 60,
		ClaimedAt: w.now, ExpiresAt: w.now.Add(lease), Deadline: w.now.Add(3 * lease),
	}
	return consensus.Claim(w.t, turn, w.roster, w.now)
}

// review claims a turn unless the harness holds one. If the review is refused, so is that claim.
func (w *world) review(verdict thread.Verdict, c command) error {
	s := submission(verdict, c)
	if err := s.Normalize(); err != nil {
		return err
	}
	before := w.snapshot()
	if live := w.t.Turns.Live; (live == nil || live.Harness != c.word(0)) && !c.has("unclaimed") {
		if err := w.claim(c.word(0)); err != nil {
			return err
		}
	}
	err := w.unchangedIfRefused(func() error { return consensus.Submit(w.t, s, w.roster, w.now) })
	if err != nil {
		w.t = w.restore(before)
	}
	return err
}

func submission(verdict thread.Verdict, c command) *thread.Submission {
	s := &thread.Submission{Verdict: verdict, Stance: thread.Stance(cmp.Or(c.options["stance"], "independent"))}
	for _, choice := range thread.Choices {
		for _, id := range c.list(string(choice)) {
			s.Votes = append(s.Votes, thread.SubmittedVote{Finding: id, Vote: choice, Reason: "I looked"})
		}
	}
	for _, report := range c.list("report") {
		title, severity, _ := strings.Cut(report, ":")
		s.Findings = append(s.Findings, thread.SubmittedFinding{
			Title: title, Severity: thread.Severity(cmp.Or(severity, "major")), Body: "It <fails> & “crashes”.\n",
			Path: "a.go", Line: 1, IntroducedBy: sha(c.options["blame"]),
		})
	}
	return s
}

// offered lists the harnesses that a long poll would wake.
func (w *world) offered() []string {
	offer := w.judge().Offer(w.t, w.now)
	return slices.DeleteFunc(w.slugs(), func(slug string) bool {
		h := w.roster.Harnesses[slug]
		return offer == nil || !offer.Includes(h, w.roster) || h.Paused(w.now) || len(w.roster.Halts) > 0
	})
}
