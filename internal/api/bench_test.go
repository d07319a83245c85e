package api

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gorilla/mux"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store/storetest"
)

// BenchmarkOverhead times what the API adds to a use case: routing, metrics, authentication, throttling and JSON.
func BenchmarkOverhead(b *testing.B) {
	const token = "an-admin-token-for-a-benchmark"
	a, router := New(Deps{Roster: roster.New(storetest.Bolt(b), token), RateLimit: 1 << 30}), mux.NewRouter()
	router.Use(Observe(nil, slog.New(slog.DiscardHandler)))
	op := define(spec{method: http.MethodPost}, func(_ context.Context, _ call, in echo) (*echo, error) { return &in, nil })
	router.Handle("/v1/turns/{id}/echo", methods{op.method: a.handler(op)})
	req := httptest.NewRequest(op.method, "/v1/turns/1296269-7.ada.abcdefghijklmnop/echo", nil)
	req.Header.Set("Authorization", "Bearer "+token)
	b.ReportAllocs()
	for b.Loop() {
		const body = `{"text": "Looks right."}`
		w := httptest.NewRecorder()
		req.Body, req.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
		if router.ServeHTTP(w, req); w.Code != http.StatusOK {
			b.Fatal(w.Body)
		}
	}
}
