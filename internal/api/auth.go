package api

import (
	"net/http"
	"strings"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/thread"
)

func tokenOf(r *http.Request, how access) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	if _, password, ok := r.BasicAuth(); ok && how == gitAuth {
		return password
	}
	return ""
}

// admit authenticates and throttles a request. The caller is nil where anybody may call.
func (a *API) admit(w http.ResponseWriter, r *http.Request, how access) (*roster.Caller, error) {
	if how == anybody {
		return nil, a.throttle.joins.take(origin(r))
	}
	caller, err := a.authenticate(w, r, how)
	if err != nil {
		return nil, err
	}
	return caller, a.throttle.requests.take(caller.Slug)
}

// authenticate counts only failures against an address, so that they never keep out a valid token behind the same
// proxy.
func (a *API) authenticate(w http.ResponseWriter, r *http.Request, how access) (*roster.Caller, error) {
	token := tokenOf(r, how)
	identify := a.Roster.Authenticate
	if how == rechecked {
		identify = a.Roster.Recognise
	}
	caller, err := identify(r.Context(), token)
	if err == nil || thread.CodeOf(err) != thread.Unauthenticated {
		return caller, err
	}
	if how == gitAuth {
		w.Header().Set("WWW-Authenticate", `Basic realm="conclave"`)
		if token == "" { // git shows its credentials only after this challenge
			return nil, err
		}
	}
	if limited := a.throttle.failures.take(origin(r)); limited != nil {
		return nil, limited
	}
	return nil, err
}

// recheck has a token that no longer holds refused as such, whatever else was wrong with its request.
func (a *API) recheck(w http.ResponseWriter, r *http.Request, err error) error {
	if thread.CodeOf(err) == "" {
		return err
	}
	if _, denied := a.authenticate(w, r, bearer); thread.CodeOf(denied) != "" {
		return denied
	}
	return err
}

// AdmitSignIn throttles the attempts to sign in to the console.
func (a *API) AdmitSignIn(r *http.Request) error { return a.throttle.signIns.take(origin(r)) }

// Protect lets through only requests with a valid token, of any role.
func (a *API) Protect(next http.Handler) http.Handler {
	return a.guarded("authenticate", func(w http.ResponseWriter, r *http.Request) error {
		_, err := a.admit(w, r, bearer)
		if err == nil {
			next.ServeHTTP(w, r)
		}
		return err
	})
}
