package api

import (
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/conclave/conclave/thread"
)

const (
	resolvesPerMinute = 10
	signInsPerMinute  = 60
	trackedKeys       = 10_000 // of each limit; one that is forgotten starts again with a full allowance
)

// throttle is one replica's limits. Each has its own memory, so that strangers cannot push callers out of it.
type throttle struct {
	requests, resolves *limit // by caller
	joins, failures    *limit // by address
	signIns            *limit // by address
}

func newThrottle(perSecond int, metrics prometheus.Registerer) *throttle {
	refused := promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "conclave_throttled_total", Help: "Requests refused by a rate limit.",
	}, []string{"limit"})
	if perSecond <= 0 {
		return &throttle{}
	}
	newLimit := func(name, detail string, count int, per time.Duration) *limit {
		buckets, _ := simplelru.NewLRU[string, *rate.Limiter](trackedKeys, nil) // fails only for a size below 1
		return &limit{
			rate: rate.Limit(float64(count) / per.Seconds()), burst: count, detail: detail,
			refused: refused.WithLabelValues(name), buckets: buckets,
		}
	}
	return &throttle{
		requests: newLimit("requests", "too many requests; wait and try again, and use wait_seconds in place of polling", perSecond, time.Second),
		resolves: newLimit("resolves", "too many resolves in a minute; wait and try again", resolvesPerMinute, time.Minute),
		joins:    newLimit("joins", "too many joins from this address; wait and try again", perSecond, time.Second),
		signIns:  newLimit("sign_ins", "too many sign-ins from this address; wait a moment and try again", signInsPerMinute, time.Minute),
		failures: newLimit("failures", "too many requests from this address without a valid token; check the token", perSecond, time.Second),
	}
}

// limit is a token bucket for each key. A nil one lets everything through.
type limit struct {
	rate    rate.Limit
	burst   int
	detail  string
	refused prometheus.Counter

	mu      sync.Mutex
	buckets *simplelru.LRU[string, *rate.Limiter]
}

func (l *limit) take(key string) error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, ok := l.buckets.Get(key)
	if !ok {
		bucket = rate.NewLimiter(l.rate, l.burst)
		l.buckets.Add(key, bucket)
	}
	if bucket.Allow() {
		return nil
	}
	l.refused.Inc()
	wait := time.Duration((1 - bucket.Tokens()) / float64(l.rate) * float64(time.Second))
	return &thread.Refusal{Code: thread.RateLimited, Detail: l.detail, RetryAfter: wait}
}

// origin is the address that a request came from; of IPv6, the network, since one host may have all of it. Headers
// are not asked: anybody can write them.
func origin(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // peers without an address share one key
	address := peer.Addr().Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
