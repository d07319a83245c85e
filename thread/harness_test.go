package thread

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGrantTakesItsOneSpelling(t *testing.T) {
	got := Grant{Family: "openai", Repos: []string{" Acme/* ", "*"}, Logins: []string{"@My-Agent[bot]"}}
	checkRefusal(t, "normalize", got.Normalize(), "")
	want := Grant{Family: "openai", Repos: []string{"acme/*", "*/*"}, Logins: []string{"my-agent[bot]"}, Roles: []Role{RoleReviewer}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestGrantRefusals(t *testing.T) {
	repos := []string{"acme/*"}
	for want, g := range map[string]Grant{
		"family must be 1 to 39": {Family: strings.Repeat("a", 40), Repos: repos},
		"family must be":         {Family: "Open AI", Repos: repos},
		"repos must name":        {Family: "a"},
		"repos[0] must be":       {Family: "a", Repos: []string{"acme"}},
		"repos[1] must be":       {Family: "a", Repos: []string{"a/b", "acme/[a"}},
		"github_logins[0]":       {Family: "a", Repos: repos, Logins: []string{"a b"}},
		"roles[0] must be":       {Family: "a", Repos: repos, Roles: []Role{"owner"}},
		"roles cannot hold both": {Family: "a", Repos: repos, Roles: []Role{"Reviewer", "ADVISOR"}},
	} {
		checkRefusal(t, want, g.Normalize(), "invalid: "+want)
	}
}

func TestScope(t *testing.T) {
	g := Grant{Repos: []string{"acme/*", "other/shop-*"}}
	for repo, want := range map[string]bool{
		"ACME/Shop": true, "other/shop-eu": true, "acme/a*": true, "acme2/shop": false, "other/shop": false, "other/*": false, "*/*": false,
	} {
		if g.Covers(repo) != want {
			t.Errorf("covers %s: want %t", repo, want)
		}
	}
}

func TestRolesDecideTheKindsOfTurn(t *testing.T) {
	kinds := map[Role]Kind{RoleReviewer: KindReview, RoleAdvisor: KindReview, RoleHunter: KindHunt, RoleValidator: KindValidate, RoleFixer: KindFix}
	for _, role := range Roles {
		g := Grant{Roles: []Role{role}}
		for _, kind := range Kinds {
			if want := kinds[role] == kind; g.Takes(kind) != want {
				t.Errorf("%s takes %s: want %t", role, kind, want)
			}
		}
		admin := Grant{Roles: []Role{RoleAdmin}}
		if want := slices.Contains([]Role{RoleAdmin, RoleOrchestrator, RoleViewer}, role); admin.Has(role) != want {
			t.Errorf("an admin is a %s: want %t", role, want)
		}
	}
}

func TestAHaltFollowsItsRepository(t *testing.T) {
	r := Roster{Halts: []Halt{{Repo: "acme/shop", RepoID: 1}, {Repo: "acme/new"}}}
	checkRefusal(t, "in another case", r.CheckRunning(9, "Acme/New"), "halted")
	checkRefusal(t, "renamed", r.CheckRunning(1, "acme/store"), "halted")
	checkRefusal(t, "another", r.CheckRunning(2, "acme/site"), "")
	checkRefusal(t, "another of unknown id", r.CheckRunning(0, "acme/site"), "")
}

func TestWhoIsAPersonAndWhoCanReview(t *testing.T) {
	harness := func(slug, family string, role Role, repo string) *Harness {
		return &Harness{Slug: slug, Grant: Grant{Family: family, Roles: []Role{role}, Repos: []string{repo}, Logins: []string{slug}}}
	}
	r := Roster{Harnesses: map[string]*Harness{}}
	for _, h := range []*Harness{
		harness("z1", "z", RoleReviewer, "*/*"), harness("z2", "z", RoleReviewer, "*/*"), harness("a", "a", RoleReviewer, "acme/*"),
		harness("lint", "l", RoleAdvisor, "*/*"), harness("far", "f", RoleReviewer, "other/*"),
		harness("gone", "g", RoleReviewer, "*/*"), harness("coder", "c", RoleReviewer, "*/*"),
	} {
		h.Revoked, r.Harnesses[h.Slug] = h.Slug == "gone", h
	}
	if got := r.Families("acme/shop", []string{"coder"}); !slices.Equal(got, []string{"a", "z"}) {
		t.Errorf("families %v, want a and z", got)
	}
	for login, want := range map[string]bool{"octocat": true, "Coder": false, "gone": false, "app[bot]": false} {
		if r.IsPerson(login) != want {
			t.Errorf("%s is a person: want %t", login, want)
		}
	}
}

func TestANameOnGitHubHasAtMostAHundredCharacters(t *testing.T) {
	t.Parallel()
	pull := func(repo string) error {
		_, _, err := ParsePullURL("https://github.com", "github.com/"+repo+"/pull/7")
		return err
	}
	grant := func(glob, login string) error {
		return (&Grant{Family: "a", Repos: []string{glob}, Logins: []string{login}}).Normalize()
	}
	for length, fits := range map[int]bool{100: true, 101: false} {
		name := strings.Repeat("a", length)
		for i, err := range []error{
			CheckRepo("repo", name+"/b"), CheckRepo("repo", "b/"+name), pull(name + "/b"), pull("b/" + name),
			grant(name+"/*", "b"), grant("*/"+name, "b"), grant("*", name), grant("*", name+"[bot]"),
		} {
			if (err == nil) != fits {
				t.Errorf("case %d with %d characters: %v", i, length, err)
			}
		}
	}
}
