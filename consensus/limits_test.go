package consensus_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/thread"
)

func TestAThreadTakesUpToItsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		fill       func(*thread.Thread)
		last, past string
	}{
		"findings": {
			func(t *thread.Thread) {
				for len(t.Findings) < thread.MaxThreadFindings-1 {
					t.Findings = append(t.Findings, thread.Finding{Severity: thread.Nit, Round: 1})
				}
			},
			"object ann confirm=F1 report=last", "object bob stance=confirm report=past",
		},
		"replies": {
			func(t *thread.Thread) { t.Findings[1].Replies = make([]thread.Reply, thread.MaxThreadReplies-1) },
			"reply F1", "reply F1",
		},
		"fixes": {
			func(t *thread.Thread) { t.Fixes = make([]thread.Fix, thread.MaxThreadFixes-1) },
			"record-fix coder h2 of=F1", "record-fix coder h2 of=F2",
		},
	} {
		w := played(t, "join ann bob", "join coder roles=author", "open", "object ann report=leak,naming:nit", "push h2")
		c.fill(w.t)
		if last, past := w.do(c.last), w.do(c.past); last != nil || !strings.Contains(fmt.Sprint(past), "limit of 500") {
			t.Errorf("%s: the last gives %v, and one more %v", name, last, past)
		}
	}
}

func TestEveryTextIsCheckedForLengthAndSecrets(t *testing.T) {
	w := played(t, "join ann", "join coder roles=author", "open", "object ann report=leak", "push h2", "approve ann fixed=F1")
	owner, coder := consensus.Maintainer{Name: "owner", Person: true}, w.roster.Harnesses["coder"]
	for text, want := range map[string]thread.Code{
		strings.Repeat("x", thread.MaxBody+1): thread.Invalid,
		"ghp_" + strings.Repeat("x", 36):      thread.SecretBlocked,
	} {
		_, fixErr := consensus.RecordFix(w.t, coder, sha("h2"), []string{"F1"}, text, w.roster, w.now)
		for name, err := range map[string]error{
			"fix":      fixErr,
			"reply":    consensus.ReplyAsAuthor(w.t, coder, "F1", text, w.roster, w.now),
			"resolve":  consensus.Resolve(w.t, "ann", text, w.roster, w.now),
			"dismiss":  consensus.Dismiss(w.t, owner, []string{"F1"}, text, w.roster, w.now),
			"override": consensus.Overrule(w.t, owner, sha("h2"), text, w.roster, w.now),
			"restart":  consensus.Restart(w.t, owner, "", text, w.roster, w.now),
		} {
			if thread.CodeOf(err) != want {
				t.Errorf("%s: got %v, want %s", name, err, want)
			}
		}
	}
}
