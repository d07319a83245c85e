package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	// waitPoll is how often the thread is read when the feed says nothing, or cannot be had. The first reads come
	// sooner, since GitHub takes a moment to show a push.
	waitPoll  = 5 * time.Second
	firstPoll = 250 * time.Millisecond
	// idleHint is how long a turn may be on offer before the user is told that nobody is taking it.
	idleHint = 20 * time.Second
)

var commitDigits = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

type waitCmd struct {
	pull
	Head    string        `placeholder:"SHA" help:"The commit to wait for. Unless given: HEAD on the pull request's own branch, elsewhere its head on GitHub."`
	Dir     string        `short:"C" default:"." help:"Look for that branch in this folder."`
	Timeout time.Duration `placeholder:"DURATION" help:"Give up after this long."`
	Arrival time.Duration `default:"2m" placeholder:"DURATION" help:"Give up if the commit has not reached the pull request after this long (2m)."`
}

func (cmd *waitCmd) Run(ctx context.Context, out *console) error {
	head := strings.ToLower(strings.TrimSpace(cmd.Head))
	if head != "" && !commitDigits.MatchString(head) {
		return thread.Invalidf("--head", "must be a commit's SHA, 7 digits or more, as from `git rev-parse HEAD`")
	}
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	if cmd.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, cmd.Timeout, fmt.Errorf("there was no verdict within %s", cmd.Timeout))
		defer cancel()
	}
	w := &waiter{client: c, prURL: cmd.PRURL, head: head, arrival: cmd.Arrival, started: time.Now(), out: out.aside}
	t, err := w.begin(ctx)
	if err == nil {
		w.head = cmp.Or(head, localHead(ctx, cmd.Dir, t))
		t, err = w.await(ctx, t)
	}
	if err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}
	return answer(isGreen(t), cmd.print(out, t, func() {
		out.line("%s at %s", bold(pullName(t)), thread.Short(t.HeadSHA))
		printFindings(out, t)
		printVerdict(out, t)
	}))
}

// localHead is HEAD if the folder is on the pull request's own branch, and otherwise "".
func localHead(ctx context.Context, dir string, t *wire.Thread) string {
	if workspace, err := checkout.OpenWorkspace(ctx, dir); err == nil && workspace.Follows(ctx, t.HeadSHA) {
		return workspace.Head
	}
	return ""
}

type waiter struct {
	client *client.Client
	prURL  string
	head   string // empty to follow the pull request's
	out    *console

	arrival time.Duration
	started time.Time
	told    string
	toldAt  time.Time // zero once the user has had the hint
}

// begin outlasts an outage of GitHub. A server that does not answer at all is more likely a wrong address.
func (w *waiter) begin(ctx context.Context) (*wire.Thread, error) {
	var backoff client.Backoff
	for told := false; ; told = true {
		t, err := w.announce(ctx)
		if thread.CodeOf(err) != thread.Unavailable {
			return t, err
		}
		if !told {
			w.out.line("%s", yellow(err.Error()+"; trying again"))
		}
		if err := backoff.Wait(ctx, err); err != nil {
			return nil, err
		}
	}
}

// announce reads the thread as of GitHub's present head, or as the server last heard if the token may only look.
func (w *waiter) announce(ctx context.Context) (*wire.Thread, error) {
	t, err := w.client.Announce(ctx, w.prURL)
	if thread.CodeOf(err) != thread.Forbidden {
		return t, err
	}
	if t, err = findThread(ctx, w.client, w.prURL); err != nil {
		return nil, err
	}
	return w.client.Thread(ctx, t.ID)
}

// await takes a thread that has just been announced, and returns it once it has a verdict on the wanted head.
func (w *waiter) await(ctx context.Context, t *wire.Thread) (*wire.Thread, error) {
	id := t.ID
	news, stop := signals(ctx, w.client, func(e client.FeedEvent) bool { return e.Thread == id })
	defer stop()

	for pause := firstPoll; !w.decided(t); pause = min(2*pause, waitPoll) {
		if err := w.checkComing(ctx, t); err != nil && !client.Transient(err) {
			return nil, err
		}
		w.tell(t)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-news:
		case <-time.After(pause):
		}
		next, err := w.client.Thread(ctx, id)
		if err == nil && (!w.atHead(next) || w.decided(next)) { // the server may not have heard of the latest push
			next, err = w.announce(ctx)
		}
		switch {
		case err == nil && !w.atHead(t) && !w.atHead(next) && time.Since(w.started) > w.arrival:
			return nil, fmt.Errorf("%s is at %s, and %s has not reached it; push it, or name another commit with --head", pullName(next), thread.Short(next.HeadSHA), thread.Short(w.head))
		case err == nil:
			t = next
		case !client.Transient(err):
			return nil, err
		}
	}
	return t, nil
}

func (w *waiter) atHead(t *wire.Thread) bool {
	return w.head == "" || thread.SameCommit(t.HeadSHA, w.head)
}

// decided is false while a turn could still change the verdict, as when a third family breaks a tie.
func (w *waiter) decided(t *wire.Thread) bool {
	state := consensus.State(t.State)
	return w.atHead(t) && state != consensus.Open && (t.Turn == nil || isGreen(t) || state == consensus.Closed)
}

// checkComing fails if the wanted head is one that the pull request has left behind, or can no longer get.
func (w *waiter) checkComing(ctx context.Context, t *wire.Thread) error {
	if w.atHead(t) {
		return nil
	}
	if reason := consensus.Reason(t.Reason); reason == consensus.Merged || reason == consensus.PullClosed {
		return fmt.Errorf("%s was %s at %s, so %s will get no verdict", pullName(t), reason, thread.Short(t.HeadSHA), thread.Short(w.head))
	}
	for event, err := range w.client.Events(ctx, t.ID) {
		if err != nil {
			return err
		}
		if event.Round < t.Round && thread.SameCommit(event.HeadSHA, w.head) {
			return fmt.Errorf("%s has moved on from %s to %s; wait for that head instead", pullName(t), thread.Short(w.head), thread.Short(t.HeadSHA))
		}
	}
	return nil
}

// tell says what is being waited for, when that changes.
func (w *waiter) tell(t *wire.Thread) {
	status, detail := standing(t), approvals(t)
	if !w.atHead(t) {
		status, detail = yellow("○ waiting for "+thread.Short(w.head)), "has it been pushed?"
	}
	if now := t.HeadSHA + status.text + detail; now != w.told {
		w.told, w.toldAt = now, time.Now()
		w.out.line("%s at %s  %s · %s", bold(pullName(t)), thread.Short(t.HeadSHA), status, detail)
	}
	if w.atHead(t) && consensus.Reason(t.Reason) == consensus.Waiting && !w.toldAt.IsZero() && time.Since(w.toldAt) > idleHint {
		w.toldAt = time.Time{}
		w.out.line("  %s", dim("No reviewer has taken the next turn yet. `conclave harnesses` shows an admin which are connected, and `conclave run` starts one."))
	}
}
