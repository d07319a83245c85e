package github

import (
	"context"
	"sync"
	"time"
)

// pauseRecheck is how soon a replica hears of another's pause. Asking before every call would double the store's load.
const pauseRecheck = time.Second

// Throttle holds GitHub's limits where every replica sees them. Installation 0 is the App itself. When it fails, the
// failure is logged and the process goes by what it knows itself.
type Throttle interface {
	// PausedUntil is the latest time given to Pause, or zero.
	PausedUntil(ctx context.Context, installation int64) (time.Time, error)
	// Pause stops the installation's calls until then. It never shortens a pause.
	Pause(ctx context.Context, installation int64, until time.Time) error
	// NextWrite takes the installation's next slot, at least gap after the last one taken, and says how far off it is.
	NextWrite(ctx context.Context, installation int64, gap time.Duration) (wait time.Duration, err error)
}

// limits keeps one installation within GitHub's limits.
type limits struct {
	app          *App
	installation int64

	writer    chan struct{} // held for the length of a paced write
	lastWrite time.Time     // guarded by writer

	mu      sync.Mutex
	until   time.Time
	asked   time.Time
	strikes int // pauses since the last call that went through
}

// check fails while the installation is paused.
func (l *limits) check(ctx context.Context) error {
	now := time.Now()
	l.mu.Lock()
	until := l.until
	ask := l.app.throttle != nil && !until.After(now) && now.Sub(l.asked) >= pauseRecheck
	if ask {
		l.asked = now
	}
	l.mu.Unlock()
	if ask {
		shared, err := l.app.throttle.PausedUntil(ctx, l.installation)
		l.warn(ctx, err)
		until = l.extend(shared)
	}
	if until.After(now) {
		return &RateLimitError{Until: until}
	}
	return nil
}

func (l *limits) extend(until time.Time) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until.After(l.until) {
		l.until = until
	}
	return l.until
}

// backoff is how long a limit lasts if GitHub does not say: a minute, doubled while the limits keep coming.
func (l *limits) backoff() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Minute << min(l.strikes, 4)
}

func (l *limits) pause(ctx context.Context, until time.Time) {
	l.mu.Lock()
	if !l.until.After(time.Now()) {
		l.strikes++ // calls that were in flight together count once
	}
	l.mu.Unlock()
	l.extend(until)
	if l.app.throttle != nil {
		ctx, cancel := detached(ctx)
		defer cancel()
		l.warn(ctx, l.app.throttle.Pause(ctx, l.installation, until))
	}
}

func (l *limits) passed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.strikes = 0
}

// pace waits until the installation may write. Unless it fails, call wrote when the write is over.
func (l *limits) pace(ctx context.Context) error {
	select {
	case l.writer <- struct{}{}:
	case <-ctx.Done():
		return unsentError{ctx.Err()}
	}
	err := l.awaitSlot(ctx)
	if err != nil {
		<-l.writer
	}
	return err
}

func (l *limits) awaitSlot(ctx context.Context) error {
	if err := l.check(ctx); err != nil {
		return err
	}
	var wait time.Duration
	if l.app.throttle != nil {
		var err error
		wait, err = l.app.throttle.NextWrite(ctx, l.installation, l.app.writeGap)
		l.warn(ctx, err)
	}
	select {
	case <-time.After(max(wait, l.app.writeGap-time.Since(l.lastWrite))):
	case <-ctx.Done():
		return unsentError{ctx.Err()}
	}
	l.lastWrite = time.Now()
	return l.check(ctx)
}

func (l *limits) wrote() { <-l.writer }

func (l *limits) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		l.app.log.WarnContext(ctx, "GitHub's limits are not being shared", "installation", l.installation, "error", err)
	}
}
