package app

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/gorilla/mux"

	"github.com/conclave/conclave/internal/api"
)

const probeTimeout = 3 * time.Second

func (s *Server) mountHealth(router *mux.Router) {
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	router.HandleFunc("/healthz", ok).Methods("GET", "HEAD")
	router.HandleFunc("/readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		defer cancel()
		if err := s.Store.Ping(ctx); err != nil {
			api.WriteProblem(w, err)
			return
		}
		ok(w, r)
	}).Methods("GET", "HEAD")
}
