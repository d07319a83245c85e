package api

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/gorilla/mux"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// statusHungUp is counted, never sent: a caller who leaves is no fault of the server's.
const statusHungUp = 499

var errPanicked = errors.New("the handler panicked")

// Observe is middleware for Router.Use. It counts and times requests by their route's template, and turns a panic
// into a logged 500. Around a handler that no route leads to, the route is "other".
func Observe(metrics prometheus.Registerer, log *slog.Logger) func(http.Handler) http.Handler {
	requests := promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "conclave_http_requests_total", Help: "HTTP requests that have ended.",
	}, []string{"route", "status"})
	durations := promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "conclave_http_request_duration_seconds", Help: "How long HTTP requests took, waiting included.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
	}, []string{"route"})
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			start, route, answer := time.Now(), routeOf(r), &recorder{ResponseWriter: w}
			defer func() {
				cause := recover()
				abort := cause != nil && answer.status != 0        // half an answer must not pass for a whole one
				if cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // compared as net/http does
					log.ErrorContext(r.Context(), "a request panicked", "route", route, "panic", cause, "stack", string(debug.Stack()))
				}
				if cause != nil && !abort {
					WriteProblem(answer, errPanicked)
				}
				status := cmp.Or(answer.status, http.StatusOK)
				if status == http.StatusServiceUnavailable && r.Context().Err() != nil {
					status = statusHungUp
				}
				requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
				durations.WithLabelValues(route).Observe(time.Since(start).Seconds())
				if abort {
					panic(http.ErrAbortHandler)
				}
			}()
			next.ServeHTTP(answer, r)
		})
	}
}

func routeOf(r *http.Request) string {
	if route := mux.CurrentRoute(r); route != nil {
		if template, err := route.GetPathTemplate(); err == nil {
			return template
		}
	}
	return "other"
}

// recorder notes an answer's status.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	if r.status < http.StatusOK {
		r.status = status
	}
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(p []byte) (int, error) {
	r.status = cmp.Or(r.status, http.StatusOK)
	return r.ResponseWriter.Write(p)
}

// Unwrap lets an http.ResponseController reach the connection.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
