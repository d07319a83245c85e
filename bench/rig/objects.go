package rig

import (
	"fmt"
	"strings"
)

// The bulk of a delivery, which no App needs and a full decoder reads all the same. The keys are GitHub's, so that it
// finds a field for each.

const api = "https://api.github.example"

func links(base, names string) string {
	var fields []string
	for name := range strings.FieldsSeq(names) {
		fields = append(fields, fmt.Sprintf(`"%s_url":"%s/%[1]s{/id}"`, name, base))
	}
	return strings.Join(fields, ",")
}

func userObject(login, kind string) string {
	self := api + "/users/" + login
	return fmt.Sprintf(`{"login":%q,"id":%d,"node_id":"MDQ6VXNlcjIxMDMx","gravatar_id":"","url":%q,%s,"type":%q,"site_admin":false}`,
		login, 9000+len(login), self,
		links(self, "avatar html followers following gists starred subscriptions organizations repos events received_events"), kind)
}

func repoObject(repo int) string {
	self := api + "/repos/" + repoName(repo)
	return fmt.Sprintf(`{"id":%d,"node_id":"MDEwOlJlcG9zaXRvcnkx","name":"service-%d","full_name":%q,"private":true,"owner":%s,`+
		`"description":"One of the team's services","fork":false,"url":%q,%s,"created_at":"2021-03-04T05:06:07Z",`+
		`"updated_at":"2026-03-04T05:06:07Z","pushed_at":"2026-03-04T05:06:07Z","homepage":null,"size":48211,"stargazers_count":3,`+
		`"watchers_count":3,"language":"Go","has_issues":true,"has_projects":true,"has_downloads":true,"has_wiki":false,"has_pages":false,`+
		`"forks_count":0,"mirror_url":null,"archived":false,"disabled":false,"open_issues_count":17,"license":null,"allow_forking":false,`+
		`"is_template":false,"topics":["billing"],"visibility":"private","forks":0,"open_issues":17,"watchers":3,"default_branch":"main"}`,
		firstRepoID+repo, repo, repoName(repo), userObject(ownerName(repo), "Organization"), self,
		links(self, `html forks keys collaborators teams hooks issue_events events assignees branches tags blobs git_tags git_refs trees
			statuses languages stargazers contributors subscribers subscription commits git_commits comments issue_comment contents compare
			merges archive downloads issues pulls milestones notifications labels releases deployments git ssh clone svn`))
}

func pullDetails(self string) string {
	var related []string
	for name := range strings.FieldsSeq("self html issue comments review_comments review_comment commits statuses") {
		related = append(related, fmt.Sprintf(`%q:{"href":"%s/%[1]s"}`, name, self))
	}
	return fmt.Sprintf(`"url":%q,%s,"_links":{%s},"locked":false,"closed_at":null,"milestone":null,"author_association":"MEMBER",`+
		`"auto_merge":null,"mergeable":null,"mergeable_state":"unknown","comments":0,"review_comments":0,"maintainer_can_modify":false,`+
		`"commits":2,"additions":84,"deletions":12,"changed_files":4`,
		self, links(self, "html diff patch issue commits review_comments review_comment comments statuses"), strings.Join(related, ","))
}
