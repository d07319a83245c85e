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
		{"GET ~/commits/{ref:.+}/status", "statuses=read", 200, (*call).combinedStatus},
		{"GET ~/collaborators/{login}/permission", "metadata=read", 200, (*call).getPermission},
		{"GET ~/installation", theApp, 200, (*call).getRepoInstallation},
		{"GET ~", "metadata=read", 200, (*call).getRepo},

		{"GET ~/{kind:issues|pulls}/comments", anyToken, 200, (*call).listComments},
		{"GET ~/{kind:issues|pulls}/{number}/comments", anyToken, 200, (*call).listComments},
		{"GET ~/{kind:pulls}/{number}/reviews/{id}/comments", anyToken, 200, (*call).listComments},
		{"POST ~/issues/{number}/comments", anyToken, 201, (*call).createComment},
		{"PATCH ~/{kind:issues|pulls}/comments/{id}", anyToken, 200, withComment((*call).updateComment)},
		{"POST ~/{kind:issues|pulls}/comments/{id}/reactions", anyToken, 201, withComment((*call).react)},
		{"GET ~/pulls/{number}/reviews", "pull_requests=read", 200, onPull((*call).listReviews)},
		{"POST ~/pulls/{number}/reviews", "pull_requests=write", 200, onPull((*call).createReview)},
		{"PUT ~/pulls/{number}/reviews/{id}", "pull_requests=write", 200, onPull((*call).updateReview)},
		{"POST ~/pulls/{number}/comments", "pull_requests=write", 201, onPull((*call).createReply)},
		{"POST ~/pulls/{number}/comments/{id}/replies", "pull_requests=write", 201, onPull((*call).createReply)},
		{"GET ~/issues", "issues=read", 200, (*call).listIssues},
		{"POST ~/issues", "issues=write", 201, (*call).createIssue},

		{"POST ~/git/blobs", "contents=write", 201, (*call).createBlob},
		{"POST ~/git/trees", "contents=write", 201, (*call).createTree},
		{"GET ~/git/trees/{ref:.+}", "contents=read", 200, (*call).getTree},
		{"POST ~/git/commits", "contents=write", 201, (*call).createGitCommit},
		{"GET ~/git/commits/{sha}", "contents=read", 200, (*call).getGitCommit},
		{"POST ~/git/refs", "contents=write", 201, (*call).createRef},
		{"GET ~/git/ref/{ref:.+}", "contents=read", 200, (*call).getRef},
		{"GET ~/git/matching-refs/{ref:.*}", "contents=read", 200, (*call).matchingRefs},
		{"POST ~/pulls", "pull_requests=write", 201, (*call).createPull},
		{"PUT ~/pulls/{number}/merge", "contents=write", 200, onPull((*call).mergePull)},
		{"GET ~/rules/branches/{branch:.+}", "metadata=read", 200, (*call).branchRules},

		{"GET /app", theApp, 200, (*call).getApp},
		{"GET /app/installations", theApp, 200, (*call).listInstallations},
		{"GET /app/installations/{id}", theApp, 200, (*call).getInstallation},
		{"GET /{kind:orgs|users}/{account}/installation", theApp, 200, (*call).getInstallation},
		{"POST /app/installations/{id}/access_tokens", theApp, 201, (*call).createToken},
		{"GET /installation/repositories", anyToken, 200, (*call).listInstallationRepos},
		{"GET /rate_limit", anyToken, 200, (*call).getRateLimit},
		{"GET /app/hook/config", theApp, 200, (*call).getHookConfig},
		{"GET /app/hook/deliveries", theApp, 200, (*call).listDeliveries},
		{"POST /app/hook/deliveries/{id}/attempts", theApp, 202, (*call).redeliver},
		{"POST /app-manifests/{code}/conversions", nobody, 201, (*call).convertManifest},
		{"GET /users/{login}", anyToken, 200, (*call).getUser},
		{"GET /user", anyToken, 200, asUser((*call).getUser)},
		{"GET /user/installations", anyToken, 200, asUser((*call).listUserInstallations)},
		{"GET /user/installations/{id}/repositories", anyToken, 200, asUser((*call).listUserRepos)},
	}
}

func (s *Sim) routes() *mux.Router {
	router := mux.NewRouter().SkipClean(true)
	for _, rt := range restRoutes() {
		method, path, _ := strings.Cut(rt.pattern, " ")
		router.Methods(method).Path(apiRoot + strings.Replace(path, "~", "/repos/{owner}/{repo}", 1)).Handler(s.serveAPI(rt))
	}
	router.Methods(http.MethodPost).Path("/api/graphql").Handler(s.serveAPI(route{status: 200, handle: (*call).graphQL}))
	router.PathPrefix("/api/").Handler(s.serveAPI(route{need: nobody, handle: func(*call) (any, error) { return nil, errNotFound }}))
	router.Methods(http.MethodGet).Path("/{owner}/{repo}/info/refs").HandlerFunc(s.serveGit)
	router.Methods(http.MethodPost).Path("/{owner}/{repo}/git-upload-pack").HandlerFunc(s.serveGit)
	router.Methods(http.MethodPost).Path("/login/oauth/access_token").HandlerFunc(s.serveAccessToken)
	router.Handle("/login/oauth/authorize", s.servePage(s.authorizePage))
	router.Handle("/settings/apps/new", s.servePage(s.newAppPage))
	router.Handle("/organizations/{org}/settings/apps/new", s.servePage(s.newAppPage))
	router.Handle("/{apps:apps|github-apps}/{slug}/installations/new", s.servePage(s.installPage))
	router.Handle("/{owner}/{repo}/pull/{number}", s.servePage(s.pullPage))
	return router
}
