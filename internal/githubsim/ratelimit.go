package githubsim

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

// Limits are each installation's allowances. A zero is no limit, which is the default, as on Enterprise Server.
// github.com's are Limits{5000, 80, 500}.
type Limits struct{ CallsPerHour, WritesPerMinute, WritesPerHour int }

// SetLimits starts enforcing limits.
func (s *Sim) SetLimits(l Limits) {
	defer s.lock()()
	s.limits = l
}

// Throttle is a rate limit that strikes whatever the installation has used.
type Throttle struct {
	For          time.Duration // 0 lifts it
	Secondary    bool          // else the primary limit, which ends on a whole second
	Status       int           // 403 if 0, or 429
	NoRetryAfter bool          // a secondary limit that does not say how long it lasts
}

// Throttle refuses all of one installation's calls for a while.
func (s *Sim) Throttle(installationID int64, t Throttle) error {
	defer s.lock()()
	in, err := s.installation(installationID)
	if err != nil {
		return fmt.Errorf("installation %d: %w", installationID, err)
	}
	in.usage.throttle, in.usage.throttledUntil = t, s.now().Add(t.For)
	return nil
}

type usage struct {
	calls, minuteWrites, hourWrites window
	throttle                        Throttle
	throttledUntil                  time.Time
}

type window struct {
	used int
	ends time.Time
}

func (w *window) spent(now time.Time, length time.Duration, limit int) bool {
	if !now.Before(w.ends) {
		*w = window{ends: now.Add(length)}
	}
	return limit > 0 && w.used >= limit
}

func (c *call) checkLimits() error {
	if c.token.installation == nil || c.req.URL.Path == apiRoot+"/rate_limit" {
		return nil
	}
	u, now, writes := &c.token.installation.usage, c.now(), c.writes()
	switch {
	case now.Before(u.throttledUntil):
		return c.limited(u.throttle, u.throttledUntil)
	case u.calls.spent(now, time.Hour, c.limits.CallsPerHour):
		return c.limited(Throttle{}, u.calls.ends)
	case writes && u.hourWrites.spent(now, time.Hour, c.limits.WritesPerHour):
		return c.limited(Throttle{Secondary: true}, u.hourWrites.ends)
	case writes && u.minuteWrites.spent(now, time.Minute, c.limits.WritesPerMinute):
		return c.limited(Throttle{Secondary: true}, u.minuteWrites.ends)
	}
	c.billed = true
	u.calls.used++
	if writes {
		u.minuteWrites.used++
		u.hourWrites.used++
	}
	return nil
}

func (c *call) limited(t Throttle, until time.Time) error {
	status := cmp.Or(t.Status, http.StatusForbidden)
	if !t.Secondary {
		return refuse(status, "API rate limit exceeded for installation ID %d.", c.token.installation.id)
	}
	r := refuse(status, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")
	r.Docs += "/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"
	if !t.NoRetryAfter {
		r.header.Set("Retry-After", fmt.Sprint(math.Ceil(until.Sub(c.now()).Seconds())))
	}
	return r
}

type rateJSON struct {
	Limit     int   `json:"limit"`
	Used      int   `json:"used"`
	Remaining int   `json:"remaining"`
	Reset     int64 `json:"reset"`
}

// rate is the primary limit's state, and false when no such limit applies.
func (c *call) rate() (rateJSON, bool) {
	if c.token.installation == nil {
		return rateJSON{}, false
	}
	u, limit := &c.token.installation.usage, c.limits.CallsPerHour
	reset := func(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }
	if c.now().Before(u.throttledUntil) && !u.throttle.Secondary {
		limit = cmp.Or(limit, 5000)
		return rateJSON{limit, limit, 0, reset(u.throttledUntil)}, true
	}
	u.calls.spent(c.now(), time.Hour, limit)
	return rateJSON{limit, u.calls.used, max(limit-u.calls.used, 0), reset(u.calls.ends)}, limit > 0
}

// bill refunds a call that turned out to be free, and tells the caller what is left.
func (c *call) bill(logged Call) {
	if calls := &c.token.installation.usage.calls; c.billed && !logged.Billed {
		calls.used = max(calls.used-1, 0)
	}
	if rate, limited := c.rate(); limited {
		c.header.Set("X-RateLimit-Limit", strconv.Itoa(rate.Limit))
		c.header.Set("X-RateLimit-Used", strconv.Itoa(rate.Used))
		c.header.Set("X-RateLimit-Remaining", strconv.Itoa(rate.Remaining))
		c.header.Set("X-RateLimit-Reset", strconv.FormatInt(rate.Reset, 10))
		c.header.Set("X-RateLimit-Resource", "core")
	}
}

func (c *call) getRateLimit() (any, error) {
	rate, limited := c.rate()
	if !limited {
		return nil, refuse(404, "Rate limiting is not enabled.")
	}
	return struct {
		Resources map[string]rateJSON `json:"resources"`
		Rate      rateJSON            `json:"rate"`
	}{map[string]rateJSON{"core": rate}, rate}, nil
}
