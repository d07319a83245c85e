package consensus_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/conclave/conclave/thread"
)

// The same histories run every time, unless -rapid.seed and -rapid.checks ask for others.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}

var cast = []string{
	"join ann bob",
	"join ann2 family=ann",
	"join cat roles=reviewer,author login=cat-bot",
	"join dan parent=cat",
	"join coder roles=author login=coder-bot parent=bob",
	"join lint roles=advisor",
}

var reviewers = []string{"ann", "bob", "cat", "dan", "ann2", "lint"}

func family(slug string) string { return strings.TrimSuffix(slug, "2") }

func related(a, b string) bool {
	parents := map[string]string{"dan": "cat", "coder": "bob"}
	return a == b || parents[a] == b || parents[b] == a
}

// history is a random sequence of commands, played on a world and written into a ledger.
type history struct {
	*world
	rt       *rapid.T
	ledger   ledger
	step     int
	watchers []func(command)
}

const steps = 60

// property returns the check that follows each step of a history.
type property func(h *history) (check func())

func histories(t *testing.T, properties ...property) {
	rapid.Check(t, func(rt *rapid.T) {
		h := &history{world: newWorld(rt), rt: rt}
		var checks []func()
		for _, p := range properties {
			checks = append(checks, p(h))
		}
		for _, line := range slices.Concat(cast, []string{h.randomPolicy(), "open"}) {
			h.play(line)
		}
		for h.step = range steps {
			if h.pick("review", "review", "other") == "review" {
				h.play(h.randomTurn())
			} else {
				h.play(h.randomEvent())
			}
			for _, check := range checks {
				check()
			}
		}
	})
}

// watch sees each command that the rules accept, before the ledger does.
func (h *history) watch(accepted func(command)) { h.watchers = append(h.watchers, accepted) }

func (h *history) play(line string) {
	err := h.do(line)
	h.rt.Logf("%s → %v", line, err)
	if err == nil {
		for _, accepted := range h.watchers {
			accepted(parse(line))
		}
		h.ledger.note(parse(line), &h.policy, h.now)
	}
}

// pick is even-handed, where rapid's own generators favour the first choices.
func (h *history) pick(choices ...string) string {
	return choices[rapid.Uint32().Draw(h.rt, "choice")%uint32(len(choices))]
}

func (h *history) randomPolicy() string {
	return fmt.Sprintf("policy quorum: %s, max_turns: %s, round_ceiling: %s, carry_over: %s, settle: %s, required_reviewers: [%s]",
		h.pick("2", "2", "1", "3"), h.pick("40", "40", "6"), h.pick("agents", "all", "off"), h.pick("no", "no", "yes"),
		h.pick("0s", "0s", "0s", "1m"), h.pick("", "", "", "ann"))
}

func (h *history) randomFinding() string {
	return thread.FindingID(rapid.IntRange(0, max(len(h.ledger.findings)-1, 0)).Draw(h.rt, "finding"))
}

func (h *history) randomHead() string { return h.pick("h1", "h2", "h3", "h4") }

// randomTurn is mostly the move of a harness that may make it, so that histories get somewhere.
func (h *history) randomTurn() string {
	willing := h.offered()
	if h.ledger.holder != "" {
		willing = []string{h.ledger.holder}
	}
	if len(willing) == 0 && h.pick("push", "try") == "push" {
		return h.randomPush()
	}
	if len(willing) == 0 || h.pick("may", "may", "may", "may", "any") == "any" {
		willing = reviewers
	}
	who := h.pick(willing...)
	if verb := h.pick("review", "review", "review", "review", "review", "claim", "claim", "abandon"); verb != "review" {
		return verb + " " + who
	}
	return h.randomReview(who)
}

func (h *history) randomReview(who string) string {
	fresh := fmt.Sprint("bug", len(h.ledger.findings))
	report := h.pick("", "", "", "", fresh, fresh+":nit", "bug0")
	if who == "lint" {
		return "advise lint report=" + h.pick("", fresh)
	}
	if report == "bug0" && len(h.ledger.findings) > 0 && !h.ledger.findings[0].blocking {
		report += ":nit"
	}
	objects := report != "" && !strings.HasSuffix(report, ":nit")
	votes, stance := map[string][]string{}, "independent"
	for i, f := range h.ledger.findings {
		if h.ledger.status(f, h.ledger.round(), h.policy.Quorum) != "open" && h.pick("skip", "skip", "skip", "vote") == "skip" {
			continue
		}
		choice := h.pick("confirm", "deny", "deny", "fixed", "stance")
		if choice == "stance" {
			stance = "confirm"
		}
		votes[choice] = append(votes[choice], thread.FindingID(i))
		objects = objects || f.blocking && (choice == "confirm" || choice == "stance")
	}
	line := map[bool]string{true: "object ", false: "approve "}[objects] + who + " stance=" + stance + " report=" + report
	for _, choice := range thread.Choices {
		line += fmt.Sprintf(" %s=%s", choice, strings.Join(votes[string(choice)], ","))
	}
	return line + " blame=" + h.pick("", h.ledger.current().head)
}

func (h *history) randomPush() string {
	return fmt.Sprintf("push %s by=%s %s", h.randomHead(), h.pick("dev", "dev", "dev", "dev", "dev", "", "", "coder-bot", "cat-bot"), h.pick("", "same-diff"))
}

func (h *history) randomEvent() string {
	head := h.ledger.current().head
	switch verb := h.pick("wait", "wait", "push", "push", "restart", "restart", "retarget", "reply", "reply", "dismiss", "record-fix",
		"resolve", "override", "objectors", "place", "pusher", "revoke", "redeliver", "trouble", "calm", "calm"); verb {
	case "wait":
		return "wait " + h.pick("1m", "14m", "15m", "7h")
	case "push":
		return h.randomPush()
	case "retarget":
		return "retarget " + h.pick("main", "release")
	case "reply":
		return "reply " + h.randomFinding() + " as=" + h.pick("", "", "", "", "cat", "ann")
	case "dismiss":
		return "dismiss " + h.randomFinding()
	case "record-fix":
		return "record-fix " + h.pick("coder", "cat") + " " + head + " of=" + h.randomFinding()
	case "override", "redeliver":
		return verb + " " + h.randomHead()
	case "objectors":
		return "objectors " + h.pick("", "", "owner")
	case "resolve", "revoke":
		return verb + " " + h.pick(reviewers...)
	case "place":
		return fmt.Sprintf("place %s key=%d", h.pick(reviewers...), h.t.Clock)
	case "pusher":
		return "pusher " + h.randomHead() + " " + h.pick("dev", "cat-bot")
	case "trouble":
		return h.pick("halt", "close", "github down")
	case "calm":
		return h.calm()
	default:
		return verb
	}
}

// calm ends one of the troubles.
func (h *history) calm() string {
	switch {
	case h.offline:
		return "github up"
	case h.ledger.closed:
		return "reopen"
	}
	return "resume"
}
