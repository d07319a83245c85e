package githubsim

import (
	"encoding/json"
	"slices"
	"strings"
)

// event holds the fields of every kind of payload, in the order in which GitHub sends them.
type event struct {
	Action       string      `json:"action,omitempty"`
	Number       int         `json:"number,omitempty"`
	Ref          string      `json:"ref,omitempty"`
	Before       string      `json:"before,omitempty"`
	After        string      `json:"after,omitempty"`
	Changes      *changes    `json:"changes,omitempty"`
	Reason       string      `json:"reason,omitempty"`
	Issue        *Issue      `json:"issue,omitempty"`
	Comment      *Comment    `json:"comment,omitempty"`
	Review       *Review     `json:"review,omitempty"`
	MergeGroup   *MergeGroup `json:"merge_group,omitempty"`
	Pull         *PullInfo   `json:"pull_request,omitempty"`
	Label        *Label      `json:"label,omitempty"`
	CheckRun     *CheckRun   `json:"check_run,omitempty"`
	CheckSuite   *suite      `json:"check_suite,omitempty"`
	Repositories []repoRef   `json:"repositories,omitzero"`
	Added        []repoRef   `json:"repositories_added,omitzero"`
	Removed      []repoRef   `json:"repositories_removed,omitzero"`
	*pushDetails
	Repository   *RepoInfo `json:"repository,omitempty"`
	Sender       User      `json:"sender"`
	Installation any       `json:"installation"` // whole in installation events, else its id
}

type from[T any] struct {
	From T `json:"from"`
}

type changes struct {
	Title *from[string] `json:"title,omitempty"`
	Body  *from[string] `json:"body,omitempty"`
	Base  struct {
		Ref from[string] `json:"ref"`
		SHA from[string] `json:"sha"`
	} `json:"base,omitzero"`
	Repository struct {
		Name from[string] `json:"name"`
	} `json:"repository,omitzero"`
	Owner *from[map[string]User] `json:"owner,omitempty"`
}

// hears reports whether an event in the repository would reach the App.
func (s *Sim) hears(r *repo, name string) bool {
	in := r.installation
	if s.app.WebhookURL == "" || in == nil || in.suspended != nil || !in.permissions.allow(eventNeeds[name]) {
		return false
	}
	return slices.Contains(s.app.Events, name) || strings.HasPrefix(name, "check_") && in.permissions.allow("checks=write")
}

func (s *Sim) emit(r *repo, name, actor string, e event) {
	if s.hears(r, name) {
		e.Repository, e.Sender, e.Installation = r.info(), s.user(actor), map[string]int64{"id": r.installation.id}
		if name == "push" {
			e.Repository.CreatedAt, e.Repository.PushedAt = r.created.Unix(), r.pushed.Unix()
		}
		s.post(name, e, r.installation.id, r.id)
	}
}

func (s *Sim) emitInstallation(in *installation, name, actor string, e event) {
	in.updated = s.stamp()
	if s.app.WebhookURL != "" {
		e.Sender, e.Installation = s.user(actor), s.installationJSON(in)
		s.post(name, e, in.id, 0)
	}
}

func (s *Sim) post(name string, e event, installationID, repoID int64) {
	body, _ := json.Marshal(e) // plain data always encodes
	s.enqueue(Delivery{Event: name, Action: e.Action, Body: body, InstallationID: installationID, RepositoryID: repoID})
}
