package consensus_test

import (
	"cmp"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/policy"
	"github.com/conclave/conclave/thread"
)

// verbs is the language of the scenarios in testdata and of the random histories.
var verbs = map[string]func(*world, command) error{
	// The roster, the policy and the clock.
	"join":   (*world).join,
	"revoke": always(func(w *world, c command) { w.harness(c).Revoked = true }),
	"pause":  always(func(w *world, c command) { w.harness(c).PausedUntil = w.now.Add(w.duration(c.word(1))) }),
	"halt":   always(func(w *world, _ command) { w.roster.Halts = []thread.Halt{{Reason: "a drill"}} }),
	"resume": always(func(w *world, _ command) { w.roster.Halts = nil }),
	"wait":   always(func(w *world, c command) { w.now = w.now.Add(w.duration(c.word(0))) }),
	"policy": always((*world).setPolicy),
	"github": always(func(w *world, c command) { w.offline = c.has("down") }),

	// The pull request.
	"open": func(w *world, c command) error {
		w.pull.Author, w.pull.Draft = cmp.Or(c.options["author"], "dev"), c.has("draft")
		return w.push(sha("h1"), c)
	},
	"push":     func(w *world, c command) error { return w.push(sha(c.word(0)), c) },
	"retarget": edit(func(p *thread.Pull, c command) { p.BaseRef = c.word(0) }),
	"rewrite":  always(func(w *world, _ command) { consensus.LoseBase(w.t, w.now) }),
	"close":    edit(func(p *thread.Pull, _ command) { p.Closed = true }),
	"reopen":   edit(func(p *thread.Pull, _ command) { p.Closed, p.Merged = false, false }),
	"merge":    edit(func(p *thread.Pull, _ command) { p.Closed, p.Merged = true, true }),
	"draft":    edit(func(p *thread.Pull, c command) { p.Draft = c.has("on") }),
	"labels":   edit(func(p *thread.Pull, c command) { p.Labels = c.words }),
	"redeliver": always(func(w *world, c command) {
		old := w.pull
		old.HeadSHA, old.UpdatedAt = sha(c.word(0)), old.UpdatedAt.Add(-time.Second)
		consensus.Observe(w.t, old, w.now)
	}),
	"pusher":  always(func(w *world, c command) { consensus.PushedBy(w.t, sha(c.word(0)), c.word(1)) }),
	"missed":  always(func(w *world, c command) { consensus.Missed(w.t, sha(c.word(0))) }),
	"commits": always(func(w *world, c command) { consensus.WrittenBy(w.t, c.list("by"), c.has("verified")) }),
	"relocate": always(func(w *world, c command) {
		w.pull.Repo = c.word(0)
		consensus.Relocate(w.t, w.pull.Repo, w.pull.Installation, c.has("uninstalled"), w.now)
	}),

	// Harnesses.
	"claim":   func(w *world, c command) error { return w.claim(c.word(0)) },
	"approve": func(w *world, c command) error { return w.review(thread.Approve, c) },
	"object":  func(w *world, c command) error { return w.review(thread.RequestChanges, c) },
	"advise":  func(w *world, c command) error { return w.review(thread.Comment, c) },
	"abandon": (*world).abandon,
	"place":   (*world).place,
	"resolve": func(w *world, c command) error { return consensus.Resolve(w.t, c.word(0), "done", w.roster, w.now) },
	"adopt":   always(func(w *world, c command) { consensus.Adopt(w.t, thread.Origin{Fixer: c.word(0)}, w.roster, w.now) }),
	"record-fix": func(w *world, c command) error {
		_, err := consensus.RecordFix(w.t, w.harness(c), sha(c.word(1)), c.list("of"), "", w.roster, w.now)
		return err
	},
	"reply": func(w *world, c command) error {
		if h := w.roster.Harnesses[c.options["as"]]; h != nil {
			return consensus.ReplyAsAuthor(w.t, h, c.word(0), "Is it?", w.roster, w.now)
		}
		return consensus.Reply(w.t, "dev", c.word(0), "Is it?", w.now)
	},

	// Maintainers.
	"dismiss": func(w *world, c command) error {
		return consensus.Dismiss(w.t, maintainer(c), c.words, reason(c), w.roster, w.now)
	},
	"override": func(w *world, c command) error {
		return consensus.Overrule(w.t, maintainer(c), sha(c.word(0)), reason(c), w.roster, w.now)
	},
	"restart": func(w *world, c command) error {
		return consensus.Restart(w.t, maintainer(c), sha(c.word(0)), reason(c), w.roster, w.now)
	},
	"objectors": always(func(w *world, c command) { consensus.Object(w.t, c.words, w.now) }),
}

func always(run func(*world, command)) func(*world, command) error {
	return func(w *world, c command) error {
		run(w, c)
		return nil
	}
}

func edit(change func(*thread.Pull, command)) func(*world, command) error {
	return func(w *world, c command) error { return w.edit(func(p *thread.Pull) { change(p, c) }) }
}

func maintainer(c command) consensus.Maintainer {
	if token := c.options["token"]; token != "" {
		return consensus.Maintainer{Name: token}
	}
	return consensus.Maintainer{Name: cmp.Or(c.options["by"], "owner"), Person: true}
}

func reason(c command) string {
	if given, ok := c.options["reason"]; ok {
		return given
	}
	return "I checked"
}

func (w *world) harness(c command) *thread.Harness { return w.roster.Harnesses[c.word(0)] }

func (w *world) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		w.tb.Fatalf("%v", err)
	}
	return d
}

// join adds harnesses, each a family of its own unless family= says otherwise.
func (w *world) join(c command) error {
	for _, slug := range c.words {
		h := &thread.Harness{Slug: slug, Grant: thread.Grant{
			Family: cmp.Or(c.options["family"], slug), Repos: []string{cmp.Or(c.options["repos"], "acme/*")},
			Logins: c.list("login"), Parent: c.options["parent"],
		}}
		for _, role := range c.list("roles") {
			h.Roles = append(h.Roles, thread.Role(role))
		}
		if err := h.Normalize(); err != nil {
			return err
		}
		w.roster.Harnesses[slug] = h
	}
	return nil
}

func (w *world) setPolicy(c command) {
	if p, err := policy.Parse(w.policy, []byte("{"+c.rest+"}")); err != nil {
		w.problem = err.Error()
	} else {
		w.policy, w.problem = p, ""
	}
	if w.opened() && !w.offline {
		w.readTerms()
	}
}

// abandon releases the harness's turn, claiming one first if it holds none.
func (w *world) abandon(c command) error {
	if live := w.t.Turns.Live; live == nil || live.Harness != c.word(0) {
		if err := w.claim(c.word(0)); err != nil {
			return err
		}
	}
	consensus.Release(w.t, "it crashed", c.has("excused"), w.now)
	return nil
}

func (w *world) place(c command) error {
	p := thread.Placement{By: cmp.Or(c.options["by"], "boss"), Key: c.options["key"], Harness: c.word(0), ExpiresAt: w.now.Add(lease)}
	p.Budget.WallSeconds = int(w.duration(cmp.Or(c.options["wall"], "0")).Seconds())
	if known, err := consensus.Placed(w.t, p); known != nil || err != nil {
		return err
	}
	return consensus.Place(w.t, p, !c.has("disconnected"), w.roster, w.now)
}
