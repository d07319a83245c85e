package consensus

import (
	"slices"
	"strings"

	"github.com/conclave/conclave/thread"
)

// PushedBy takes in a webhook's word on who pushed a head. It holds however late it comes. [Advance] follows it, to
// learn whether that makes a harness an author.
func PushedBy(t *thread.Thread, head, login string) {
	if login == "" {
		return
	}
	addLogins(t, login)
	if slices.Contains(t.Unproven, head) {
		t.Unproven, t.Terms.Read = slices.DeleteFunc(t.Unproven, func(sha string) bool { return sha == head }), false
	}
	for i := range t.Rounds {
		if round := &t.Rounds[i]; round.HeadSHA == head && round.Pusher == "" {
			round.Pusher, t.Terms.Read = login, false
		}
	}
}

// Missed takes in that a push replaced a head which the thread never heard of, so that its pusher is not known.
func Missed(t *thread.Thread, head string) {
	if t.LastRoundAt(head) == 0 && !slices.Contains(t.Unproven, head) {
		t.Unproven, t.Terms.Read = append(t.Unproven, head), false
	}
}

// WrittenBy takes in the authors of the pull request's commits, who stand in for a pusher that is not known. Anybody
// can put a name on a commit, so they prove who pushed only if GitHub has verified them all.
func WrittenBy(t *thread.Thread, logins []string, verified bool) {
	addLogins(t, logins...)
	t.Credited = t.Pull.HeadSHA
	if verified && len(t.Unproven) > 0 {
		t.Unproven, t.Terms.Read = nil, false
	}
}

func addLogins(t *thread.Thread, logins ...string) {
	for _, login := range logins {
		if login != "" && !t.HasLogin(login) {
			t.Logins = append(t.Logins, strings.ToLower(login))
			t.Terms.Read = false // a rule for one author may no longer apply
		}
	}
}
