package api

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/conclave/conclave/thread"
)

// answerTimeout keeps a caller who does not read from holding an answer in memory.
const answerTimeout = 2 * time.Minute

// methods is the handlers of one path.
type methods map[string]http.Handler

func (m methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if handler := m[r.Method]; handler != nil {
		handler.ServeHTTP(w, r)
		return
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
	w.Header().Set("Allow", allowed)
	WriteProblem(w, thread.Refuse(methodNotAllowed, "this path takes only %s", allowed))
}

func refusing(err error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { WriteProblem(w, err) })
}

func (a *API) handler(op *operation) http.Handler {
	query := queryOf(op)
	return a.guarded(op.name, func(w http.ResponseWriter, r *http.Request) (err error) {
		caller, err := a.admit(w, r, op.access)
		if op.access == rechecked && caller != nil {
			defer func() { err = a.recheck(w, r, err) }()
		}
		if err != nil {
			return err
		}
		c := call{caller: caller, vars: mux.Vars(r)}
		if op.stream != nil && op.access == gitAuth { // its query is git's
			return op.stream(w, r, c)
		}
		input, err := query.asJSON(r.URL.RawQuery)
		switch {
		case err != nil:
			return err
		case op.stream != nil:
			return op.stream(w, r, c)
		case op.method != http.MethodGet:
			if input, err = readBody(w, r, op.bodyLimit()); err != nil {
				return err
			}
		}
		answer, err := a.perform(r.Context(), op, c, input)
		switch {
		case err != nil:
			return err
		case answer == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			writeWhole(w, r, cmp.Or(op.status, http.StatusOK), op.media, answer)
		}
		return nil
	})
}

// guarded bounds the time that a request's body may take, and answers the handler's error.
func (a *API) guarded(name string, handle func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 { // net/http lifts the deadline at the body's end, so a long poll outlasts it
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(a.bodyTimeout))
		}
		if err := handle(w, r); err != nil {
			a.report(r.Context(), name, err)
			WriteProblem(w, err)
		}
	})
}

func write(w http.ResponseWriter, status int, media string, body []byte) {
	header := w.Header()
	header["Content-Type"] = []string{media}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	header["Cache-Control"] = []string{"no-store"}
	header["X-Content-Type-Options"] = []string{"nosniff"}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(answerTimeout))
	w.WriteHeader(status)
	_, _ = w.Write(body) //nolint:gosec // never HTML, and not to be sniffed
}
