package api

import (
	"net/http"
	"time"

	"github.com/conclave/conclave/internal/backup"
	"github.com/conclave/conclave/internal/prune"
)

const mediaGzip = "application/gzip"

func (a *API) upkeepOperations() []*operation {
	pruner := &prune.Service{Store: a.Store, Roster: a.Roster, Reviews: a.Reviews}
	return []*operation{
		defineStream(spec{
			name: "export", method: http.MethodGet, path: "/v1/export",
			summary: "Take a backup of the whole store as of one instant, as an admin over the server.",
		}, mediaGzip, a.export),

		define(spec{
			name: "prune", method: http.MethodPost, path: "/v1/prune",
			summary: "Count or remove the threads of pull requests closed before a date, as an admin over the server.",
		}, byCaller(pruner.Prune)),
	}
}

func (a *API) export(w http.ResponseWriter, r *http.Request, c call) error {
	if err := c.caller.RequireServerAdmin(); err != nil {
		return err
	}
	w.Header().Set("Content-Type", mediaGzip)
	w.Header().Set("Cache-Control", "no-store")
	if err := backup.Write(r.Context(), impatient{w}, a.Store, a.Version); err != nil {
		a.report(r.Context(), "export", err)
		panic(http.ErrAbortHandler) // the status has gone out, so only a broken connection can tell the caller
	}
	a.Log.InfoContext(r.Context(), "exported the store", "by", c.caller.Slug)
	return nil
}

// impatient gives up on a caller who stops reading, since the store keeps a snapshot for as long as an export runs.
type impatient struct{ w http.ResponseWriter }

func (i impatient) Write(p []byte) (int, error) {
	_ = http.NewResponseController(i.w).SetWriteDeadline(time.Now().Add(answerTimeout))
	return i.w.Write(p)
}
