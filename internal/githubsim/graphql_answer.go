package githubsim

// graphQLAnswer has data or errors.
type graphQLAnswer struct {
	Data   *graphQLData   `json:"data"`
	Errors []graphQLError `json:"errors,omitempty"`
}

type graphQLError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// graphQLData has the one field that was asked for.
type graphQLData struct {
	Repository *repositoryNode `json:"repository,omitempty"`
	Resolve    *resolvePayload `json:"resolveReviewThread,omitempty"`
	Unresolve  *resolvePayload `json:"unresolveReviewThread,omitempty"`
}

type repositoryNode struct {
	PullRequest struct {
		ReviewThreads struct {
			Nodes    []threadNode `json:"nodes"`
			PageInfo pageInfo     `json:"pageInfo"`
		} `json:"reviewThreads"`
	} `json:"pullRequest"`
}

type pageInfo struct {
	HasNextPage bool    `json:"hasNextPage"`
	EndCursor   *string `json:"endCursor"`
}

type threadNode struct {
	threadState
	IsOutdated bool `json:"isOutdated"`
	Comments   struct {
		Nodes []commentNode `json:"nodes"`
	} `json:"comments"`
}

type threadState struct {
	ID         string `json:"id"`
	IsResolved bool   `json:"isResolved"`
}

type commentNode struct {
	FullDatabaseID string `json:"fullDatabaseId"`
}

type resolvePayload struct {
	Thread threadState `json:"thread"`
}
