package webhook

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-json"
)

// errNoInterest marks a sound delivery that is not worth storing.
var errNoInterest = errors.New("of no interest")

// An interest says which actions of an event matter, and copies that event's own facts into the Delivery.
type interest struct {
	actions []string
	take    func(*payload, *Delivery) error
}

var interests = map[string]interest{
	EventPullRequest: {[]string{
		"opened", "synchronize", "reopened", "closed", "edited", "labeled", "unlabeled",
		"ready_for_review", "converted_to_draft",
	}, takePull},
	// Edits are left out: anybody with write access can edit a comment that stays under its author's name.
	EventIssueComment:  {[]string{"created"}, takeIssueComment},
	EventReviewComment: {[]string{"created"}, takeReviewComment},
	EventReview:        {[]string{"submitted", "dismissed"}, takeReview},
	EventCheckRun:      {[]string{"rerequested"}, func(p *payload, d *Delivery) error { return takeRerun(p.CheckRun, d) }},
	EventCheckSuite:    {[]string{"rerequested"}, func(p *payload, d *Delivery) error { return takeRerun(p.CheckSuite, d) }},
	EventMergeGroup:    {[]string{"checks_requested"}, takeMergeGroup},
	EventPush:          {[]string{""}, takePush},
	EventInstallation: {
		[]string{"created", "deleted", "suspend", "unsuspend", "new_permissions_accepted"}, takeInstallation,
	},
	EventInstallationRepositories: {[]string{"added", "removed"}, takeInstallation},
	EventRepository: {[]string{
		"renamed", "transferred", "archived", "unarchived", "deleted", "edited", "privatized", "publicized",
	}, func(_ *payload, d *Delivery) error { return need(d, true, "") }},
}

// parse reads a verified JSON body. The Delivery shares no memory with body.
func parse(event string, body []byte) (*Delivery, error) {
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return nil, fmt.Errorf("the body is not the JSON of a %s event: %w", event, err)
	}
	wanted := interests[event]
	if p.Installation.ID <= 0 || !slices.Contains(wanted.actions, p.Action) {
		return nil, errNoInterest
	}
	d := &Delivery{
		Event: event, Action: p.Action, Installation: p.Installation.ID, Repo: p.Repository, Sender: p.Sender.user(),
	}
	if err := wanted.take(&p, d); err != nil {
		return nil, err
	}
	return d, nil
}

// need refuses an event that lacks its repository, or the named fields.
func need(d *Delivery, present bool, fields string) error {
	if d.Repo.ID <= 0 || d.Repo.FullName == "" {
		present, fields = false, "repository.id and repository.full_name"
	}
	if present {
		return nil
	}
	return fmt.Errorf("a %s event needs %s", d.Event, fields)
}

func takePull(p *payload, d *Delivery) error {
	pr := &p.PullRequest
	d.Pull = &Pull{
		Number: pr.Number, Title: pr.Title, Body: pr.Body, Author: pr.User.user(),
		State: pr.State, Merged: pr.Merged, Draft: pr.Draft, UpdatedAt: pr.UpdatedAt,
		HeadSHA: pr.Head.SHA, HeadRepoID: pr.Head.Repo.ID, HeadOwner: pr.Head.Repo.Owner.Login,
		BaseRef: pr.Base.Ref, BaseSHA: pr.Base.SHA, Before: p.Before,
	}
	for _, label := range pr.Labels {
		d.Pull.Labels = append(d.Pull.Labels, label.Name)
	}
	return need(d, pr.Number > 0 && pr.Head.SHA != "" && pr.Base.Ref != "",
		"pull_request.number, pull_request.head.sha and pull_request.base.ref")
}

func takeIssueComment(p *payload, d *Delivery) error {
	if p.Issue.PullRequest == nil {
		return errNoInterest
	}
	return takeComment(p, d, &Comment{Pull: p.Issue.Number})
}

func takeReviewComment(p *payload, d *Delivery) error {
	return takeComment(p, d, &Comment{Pull: p.PullRequest.Number, Inline: true, InReplyTo: p.Comment.InReplyTo})
}

func takeComment(p *payload, d *Delivery, c *Comment) error {
	c.ID, c.Body, c.Author, c.CreatedAt = p.Comment.ID, p.Comment.Body, p.Comment.User.user(), p.Comment.CreatedAt
	if !c.Matters() {
		return errNoInterest
	}
	d.Comment = c
	return need(d, c.ID > 0 && c.Pull > 0, "comment.id and the pull request's number")
}

// OwnMarker starts everything that conclave posts.
const OwnMarker = "<!-- conclave "

// Matters reports whether a comment could be a command, or a reply to a finding. A bot gives no commands, but may be
// the login of a harness that replies.
func (c *Comment) Matters() bool {
	if c.Author.Bot {
		return c.InReplyTo != 0 && !strings.HasPrefix(c.Body, OwnMarker)
	}
	return c.InReplyTo != 0 || strings.Contains(strings.ToLower(c.Body), "/conclave")
}

func takeReview(p *payload, d *Delivery) error {
	if p.Review.User.user().Bot {
		return errNoInterest
	}
	d.Review = &Review{Pull: p.PullRequest.Number}
	return need(d, d.Review.Pull > 0, "pull_request.number")
}

func takeRerun(c checkPayload, d *Delivery) error {
	d.Rerun = &Rerun{Name: c.Name, HeadSHA: c.HeadSHA, ExternalID: c.ExternalID, AppID: c.App.ID}
	return need(d, c.HeadSHA != "", "head_sha")
}

func takeMergeGroup(p *payload, d *Delivery) error {
	group := p.MergeGroup
	d.MergeGroup = &group
	return need(d, group.HeadSHA != "" && group.HeadRef != "", "merge_group.head_sha and merge_group.head_ref")
}

func takePush(p *payload, d *Delivery) error {
	branch, ok := strings.CutPrefix(p.Ref, "refs/heads/")
	if !ok || branch != d.Repo.DefaultBranch && !p.Forced {
		return errNoInterest
	}
	d.Push = &Push{Branch: branch, Forced: p.Forced}
	return need(d, true, "")
}

func takeInstallation(p *payload, d *Delivery) error {
	switch p.Action {
	case "created":
		d.Added = p.Repositories
	case "deleted":
		d.Removed = p.Repositories
	default:
		d.Added, d.Removed = p.Added, p.Removed
	}
	return nil
}
