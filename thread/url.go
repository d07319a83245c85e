package thread

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const repoExpr = `[\w.-]+/[\w.-]+`

// maxGitHubName bounds a login, an owner and a repository's name. The patterns do not count it, since a counted repeat
// is compiled as that many copies, at every start.
const maxGitHubName = 100

var (
	pullPath   = regexp.MustCompile(`(?i)^/(` + repoExpr + `)/pulls?/(\d{1,9})(?:$|/|\.diff$|\.patch$)`)
	httpScheme = regexp.MustCompile(`(?i)^https?://`)
	repoName   = regexp.MustCompile(`^` + repoExpr + `$`)
)

// PullURL is a pull request's address on the GitHub at site.
func PullURL(site, repo string, number int) string {
	return site + "/" + repo + "/pull/" + strconv.Itoa(number)
}

// ParsePullURL reads any spelling of a pull request's address on the GitHub at site.
func ParsePullURL(site, raw string) (repo string, number int, err error) {
	if raw = strings.TrimSpace(raw); !httpScheme.MatchString(raw) {
		raw = "https://" + raw
	}
	_, host, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(site), ":443"), "://")
	if u, err := url.Parse(raw); err == nil {
		match := pullPath.FindStringSubmatch(u.Path)
		given := strings.TrimSuffix(strings.ToLower(u.Host), ":443")
		if match != nil && (given == host || given == "www."+host) && CheckRepo("", match[1]) == nil {
			if number, _ = strconv.Atoi(match[2]); number > 0 {
				return match[1], number, nil
			}
		}
	}
	return "", 0, Invalidf("pr_url", "must be a pull request's address, such as %s", PullURL(site, "acme/shop", 7))
}

// CheckRepo refuses what is not OWNER/NAME.
func CheckRepo(field, repo string) error {
	owner, name, _ := strings.Cut(repo, "/")
	if overlong(repo) || !repoName.MatchString(repo) || strings.Trim(owner, ".") == "" || strings.Trim(name, ".") == "" {
		return Invalidf(field, "must be OWNER/NAME, such as acme/shop")
	}
	return nil
}

// overlong reports whether either side of OWNER/NAME is longer than GitHub allows.
func overlong(repo string) bool {
	owner, name, _ := strings.Cut(repo, "/")
	return max(len(owner), len(name)) > maxGitHubName
}
