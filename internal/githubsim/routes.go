package githubsim

import (
	"net/http"
	"strings"

	"github.com/gorilla/mux"
)

// Who may call a route, where that is not a token with a permission such as "checks=write".
const (
	anyToken = ""
	theApp   = "JWT"
	nobody   = "no credential"
)

type route struct {
	pattern string // "METHOD path", where ~ is a repository
	need    string
	status  int
	handle  func(*call) (any, error)
}

// restRoutes are tried in order, so the busiest come first.
func restRoutes() []route {
	return []route{
		{"POST ~/check-runs", "checks=write", 201, (*call).createCheckRun},
		{"PATCH ~/check-runs/{id}", "checks=write", 200, (*call).updateCheckRun},
		{"GET ~/pulls/{number:[0-9]+}", "pull_requests=read", 200, onPull((*call).getPull)},
		{"GET ~/commits/{ref:.+}/check-runs", "checks=read", 200, (*call).listCheckRuns},
		{"GET ~/commits/{ref}/pulls", "pull_requests=read", 200, (*call).listCommitPulls},
		{"GET ~/compare/{basehead:.+}", "contents=read", 200, (*call).compare},
		{"GET ~/contents/{path:.*}", "contents=read", 200, (*call).getContents},
		{"GET ~/pulls", "pull_requests=read", 200, (*call).listPulls},
		{"GET ~/pulls/{number}/files", "pull_requests=read", 200, onPull((*call).listPullFiles)},
		{"GET ~/pulls/{number}/commits", "pull_requests=read", 200, onPull((*call).listPullCommits)},
		{"GET ~/check-runs/{id}", "checks=read", 200, (*call).getCheckRun},
		{"GET ~/check-runs/{id}/annotations", "checks=read", 200, (*call).listAnnotations},
		{"GET ~/commits/{ref:.+}", "contents=read", 200, (*call).getCommit},
		{"GET ~/branches/{branch:.+}", "contents=read", 200, (*call).getBranch},
		{"GET ~/collaborators/{login}/permission", "metadata=read", 200, (*call).getPermission},
		{"GET ~/installation", theApp, 200, (*call).getRepoInstallation},
		{"GET ~", "metadata=read", 200, (*call).getRepo},

		{"GET /app", theApp, 200, (*call).getApp},
		{"GET /app/installations", theApp, 200, (*call).listInstallations},
		{"GET /app/installations/{id}", theApp, 200, (*call).getInstallation},
		{"GET /{kind:orgs|users}/{account}/installation", theApp, 200, (*call).getInstallation},
		{"POST /app/installations/{id}/access_tokens", theApp, 201, (*call).createToken},
		{"GET /installation/repositories", anyToken, 200, (*call).listInstallationRepos},
		{"DELETE /installation/token", anyToken, 204, (*call).revokeToken},
		{"GET /rate_limit", anyToken, 200, (*call).getRateLimit},
	}
}

func (s *Sim) routes() *mux.Router {
	router := mux.NewRouter().SkipClean(true)
	for _, rt := range restRoutes() {
		method, path, _ := strings.Cut(rt.pattern, " ")
		router.Methods(method).Path(apiRoot + strings.Replace(path, "~", "/repos/{owner}/{repo}", 1)).Handler(s.serveAPI(rt))
	}
	router.PathPrefix("/api/").Handler(s.serveAPI(route{need: nobody, handle: func(*call) (any, error) { return nil, errNotFound }}))
	router.Methods(http.MethodGet).Path("/{owner}/{repo}/info/refs").HandlerFunc(s.serveGit)
	router.Methods(http.MethodPost).Path("/{owner}/{repo}/git-upload-pack").HandlerFunc(s.serveGit)
	return router
}
