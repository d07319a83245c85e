package webhook

import "time"

// payload names the few fields of GitHub's events that are read; the decoder skips the rest.
type payload struct {
	Action       string     `json:"action"`
	Installation identified `json:"installation"`
	Repository   Repo       `json:"repository"`
	Sender       account    `json:"sender"`

	PullRequest pullPayload `json:"pull_request"`
	Issue       struct {
		Number      int `json:"number"`
		PullRequest *struct {
			URL string `json:"url"`
		} `json:"pull_request"`
	} `json:"issue"`
	Comment struct {
		ID        int64     `json:"id"`
		Body      string    `json:"body"`
		User      account   `json:"user"`
		InReplyTo int64     `json:"in_reply_to_id"`
		CreatedAt time.Time `json:"created_at"`
	} `json:"comment"`
	Review struct {
		User account `json:"user"`
	} `json:"review"`
	CheckRun   checkPayload `json:"check_run"`
	CheckSuite checkPayload `json:"check_suite"`
	MergeGroup MergeGroup   `json:"merge_group"`

	Ref    string `json:"ref"`
	Before string `json:"before"`
	Forced bool   `json:"forced"`

	Repositories []Repo `json:"repositories"`
	Added        []Repo `json:"repositories_added"`
	Removed      []Repo `json:"repositories_removed"`
}

type identified struct {
	ID int64 `json:"id"`
}

type account struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

func (a account) user() User { return User{Login: a.Login, Bot: a.Type == "Bot"} }

type checkPayload struct {
	Name       string     `json:"name"`
	HeadSHA    string     `json:"head_sha"`
	ExternalID string     `json:"external_id"`
	App        identified `json:"app"`
}

type pullPayload struct {
	Number int     `json:"number"`
	Title  string  `json:"title"`
	Body   string  `json:"body"`
	User   account `json:"user"`
	State  string  `json:"state"`
	Merged bool    `json:"merged"`
	Draft  bool    `json:"draft"`
	Labels []struct {
		Name string `json:"name"`
	} `json:"labels"`
	UpdatedAt time.Time `json:"updated_at"`
	Head      struct {
		SHA  string `json:"sha"`
		Repo struct {
			ID    int64   `json:"id"`
			Owner account `json:"owner"`
		} `json:"repo"`
	} `json:"head"`
	Base struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	} `json:"base"`
}
