package webhook

import "time"

// The events that can reach an Inbox, as GitHub names them.
const (
	EventPullRequest              = "pull_request"
	EventIssueComment             = "issue_comment"
	EventReviewComment            = "pull_request_review_comment"
	EventReview                   = "pull_request_review"
	EventCheckRun                 = "check_run"
	EventCheckSuite               = "check_suite"
	EventMergeGroup               = "merge_group"
	EventPush                     = "push"
	EventInstallation             = "installation"
	EventInstallationRepositories = "installation_repositories"
	EventRepository               = "repository"
)

// Delivery is what is kept of one webhook. At most one of its pointers is set, according to Event.
type Delivery struct {
	// GUID survives a redelivery. Like Event, it comes from a header that the signature does not cover.
	GUID         string `json:"guid"`
	Event        string `json:"event"`
	Action       string `json:"action,omitempty"`
	Installation int64  `json:"installation"`
	// Repo is zero for the two installation events.
	Repo   Repo `json:"repo"`
	Sender User `json:"sender"`

	Pull       *Pull       `json:"pull,omitempty"`
	Comment    *Comment    `json:"comment,omitempty"`
	Review     *Review     `json:"review,omitempty"`
	Rerun      *Rerun      `json:"rerun,omitempty"`
	MergeGroup *MergeGroup `json:"merge_group,omitempty"`
	Push       *Push       `json:"push,omitempty"`

	// Added and Removed are the repositories that an installation gained or lost, without DefaultBranch and Archived.
	// GitHub does not always list them all.
	Added   []Repo `json:"added,omitempty"`
	Removed []Repo `json:"removed,omitempty"`
}

// Repo is a repository, under the name it had when the event was sent.
type Repo struct {
	ID            int64  `json:"id"`
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch,omitempty"`
	Private       bool   `json:"private,omitempty"`
	Archived      bool   `json:"archived,omitempty"`
}

// User is a person or a bot.
type User struct {
	Login string `json:"login"`
	Bot   bool   `json:"bot,omitempty"`
}

// Pull is a pull request as of UpdatedAt.
type Pull struct {
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Body      string    `json:"body,omitempty"`
	Author    User      `json:"author"`
	State     string    `json:"state"` // open or closed
	Merged    bool      `json:"merged,omitempty"`
	Draft     bool      `json:"draft,omitempty"`
	Labels    []string  `json:"labels,omitempty"`
	UpdatedAt time.Time `json:"updated_at"`
	HeadSHA   string    `json:"head_sha"`
	// HeadRepoID and HeadOwner are zero once a fork is deleted, so any HeadRepoID but the Repo's means a fork.
	HeadRepoID int64  `json:"head_repo_id,omitempty"`
	HeadOwner  string `json:"head_owner,omitempty"`
	BaseRef    string `json:"base_ref"`
	BaseSHA    string `json:"base_sha"`
	// Before is the head that a synchronize replaced.
	Before string `json:"before,omitempty"`
}

// Comment is a new comment on a pull request: a possible command, or a reply in a review conversation.
type Comment struct {
	ID     int64  `json:"id"`
	Pull   int    `json:"pull"`
	Body   string `json:"body"`
	Author User   `json:"author"`
	// Inline tells a review comment from an issue comment. The two kinds are numbered separately.
	Inline    bool      `json:"inline,omitempty"`
	InReplyTo int64     `json:"in_reply_to,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// Review says that a person's review of a pull request was submitted or dismissed.
type Review struct {
	Pull int `json:"pull"`
}

// Rerun is a press on "Re-run". For a whole check suite, Name and ExternalID are empty.
type Rerun struct {
	Name       string `json:"name,omitempty"`
	HeadSHA    string `json:"head_sha"`
	ExternalID string `json:"external_id,omitempty"`
	AppID      int64  `json:"app_id"`
}

// MergeGroup is a merge queue's commit that waits for checks. HeadRef starts with refs/heads/.
type MergeGroup struct {
	HeadSHA string `json:"head_sha"`
	HeadRef string `json:"head_ref"`
}

// Push is a push to the default branch, or a forced one to any.
type Push struct {
	Branch string `json:"branch"`
	Forced bool   `json:"forced,omitempty"`
}
