package app

import (
	"context"
	"math"
	"net/http"
	"net/http/pprof"
	"strconv"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
)

// metrics has no label that grows with repositories, installations or harnesses.
type metrics struct {
	*prometheus.Registry
	calls *prometheus.CounterVec
	quota *expirable.LRU[int64, int] // by installation, for the hour that a figure can hold
}

func newMetrics() *metrics {
	m := &metrics{Registry: prometheus.NewRegistry(), quota: expirable.NewLRU[int64, int](1024, nil, time.Hour)}
	m.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.calls = promauto.With(m).NewCounterVec(prometheus.CounterOpts{
		Name: "conclave_github_requests_total", Help: "Calls to GitHub; status 0 got no answer.",
	}, []string{"method", "status"})
	promauto.With(m).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "conclave_github_quota_remaining", Help: "The lowest hourly quota left to any installation; NaN if GitHub has named none.",
	}, func() float64 {
		lowest := math.NaN()
		for _, remaining := range m.quota.Values() {
			if math.IsNaN(lowest) || float64(remaining) < lowest {
				lowest = float64(remaining)
			}
		}
		return lowest
	})
	return m
}

func (m *metrics) countCall(call github.Call) {
	m.calls.WithLabelValues(call.Method, strconv.Itoa(call.Status)).Inc()
	if call.Remaining >= 0 && call.Installation != 0 {
		m.quota.Add(call.Installation, call.Remaining)
	}
}

func (m *metrics) handler() http.Handler { return promhttp.HandlerFor(m, promhttp.HandlerOpts{}) }

func (m *metrics) alone(profiling bool) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", m.handler())
	if profiling {
		routes.HandleFunc("GET /debug/pprof/", pprof.Index)
		routes.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		routes.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	return routes
}

var (
	storeUp      = prometheus.NewDesc("conclave_store_up", "Whether the store takes commits.", nil, nil)
	queueBacklog = prometheus.NewDesc("conclave_queue_backlog", "Jobs that are due or wait for a retry.", []string{"queue"}, nil)
	queueLag     = prometheus.NewDesc("conclave_queue_lag_seconds", "The age of the oldest such job.", []string{"queue"}, nil)
	queueParked  = prometheus.NewDesc("conclave_queue_parked", "Jobs that failed too often.", []string{"queue"}, nil)
	threadCount  = prometheus.NewDesc("conclave_threads", "Threads in each state.", []string{"state"}, nil)
	oldestOffer  = prometheus.NewDesc("conclave_oldest_offer_seconds", "The age of the oldest round or hunt that waits for a harness.", nil, nil)
)

// stateCollector reads its gauges from the store at each scrape, so every replica reports the same. What cannot be
// read is left out.
type stateCollector struct {
	store   store.Store
	reviews *reviews.Service
	turns   *turns.Service
}

func (*stateCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{storeUp, queueBacklog, queueLag, queueParked, threadCount, oldestOffer} {
		out <- desc
	}
}

func (c *stateCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	if c.store.Ping(ctx) != nil {
		gauge(storeUp, 0)
		return
	}
	gauge(storeUp, 1)
	for _, queue := range jobs.Queues {
		if stats, err := jobs.Stats(ctx, c.store, queue); err == nil {
			gauge(queueBacklog, float64(stats.Backlog), queue)
			gauge(queueLag, stats.Lag.Seconds(), queue)
			gauge(queueParked, float64(stats.Parked), queue)
		}
	}
	for _, state := range consensus.States {
		if n, err := c.reviews.Count(ctx, state, 0); err == nil {
			gauge(threadCount, float64(n), string(state))
		}
	}
	if age, err := c.turns.OldestOffer(ctx); err == nil {
		gauge(oldestOffer, age.Seconds())
	}
}
