package githubsim

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

// Throttle is a rate limit. There is no other: as on Enterprise Server, an installation has no quota to use up.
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
	in.throttle, in.throttledUntil = t, s.now().Add(t.For)
	return nil
}

func (c *call) checkLimits() error {
	if c.token.installation == nil || c.req.URL.Path == apiRoot+"/rate_limit" {
		return nil
	}
	if in := c.token.installation; c.now().Before(in.throttledUntil) {
		return c.limited(in.throttle, in.throttledUntil)
	}
	c.billed = true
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

// hourlyCalls is the quota that a primary limit names.
const hourlyCalls = 5000

// rate is the primary limit's state, and false when no such limit applies.
func (c *call) rate() (rateJSON, bool) {
	in := c.token.installation
	if in == nil || in.throttle.Secondary || !c.now().Before(in.throttledUntil) {
		return rateJSON{}, false
	}
	return rateJSON{Limit: hourlyCalls, Used: hourlyCalls, Reset: in.throttledUntil.Add(time.Second - 1).Unix()}, true
}

func (c *call) setRateHeaders() {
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
