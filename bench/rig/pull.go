package rig

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/conclave/conclave/thread"
)

// Pull requests are dealt out in turn to this many repositories, and those to installations.
const (
	Repos         = 200
	installations = 20
	firstRepoID   = 500_000
)

// Pull is a made-up pull request after some pushes. All about it follows from these two numbers, and they can be read
// back from its head, so the mock keeps nothing.
type Pull struct{ Index, Pushes int }

// Head is its present commit.
func (p Pull) Head() string {
	tail := fmt.Sprintf("%08x%04x", p.Index, p.Pushes)
	return fmt.Sprintf("%.14x%s", sha256.Sum256([]byte(tail)), tail)
}

// PullAt is the Pull with that head.
func PullAt(head string) (p Pull) {
	if len(head) == 40 {
		index, _ := strconv.ParseInt(head[28:36], 16, 64)
		pushes, _ := strconv.ParseInt(head[36:], 16, 64)
		p = Pull{int(index), int(pushes)}
	}
	return p
}

func (p Pull) repo() int   { return p.Index % Repos }
func (p Pull) number() int { return p.Index/Repos + 1 }

// Repo is its repository's full name.
func (p Pull) Repo() string { return repoName(p.repo()) }

// Thread is its thread's id.
func (p Pull) Thread() string { return thread.ID(int64(firstRepoID+p.repo()), p.number()) }

// Path is its page on GitHub, without the host.
func (p Pull) Path() string { return fmt.Sprintf("/%s/pull/%d", p.Repo(), p.number()) }

func ownerName(repo int) string { return fmt.Sprint("team-", repo%installations) }
func repoName(repo int) string  { return fmt.Sprint(ownerName(repo), "/service-", repo) }
func baseSHA(repo int) string   { return fmt.Sprintf("%.20x", sha256.Sum256([]byte(repoName(repo)))) }

var epoch = time.Now().UTC().Add(-time.Hour)

// fields are those that both a delivery and the API have, but for the two sides.
func (p Pull) fields(closed bool) string {
	state, merged, updated := "open", "null", epoch.Add(time.Duration(p.Pushes)*time.Second)
	if closed {
		updated = updated.Add(time.Second)
		state, merged = "closed", strconv.Quote(updated.Format(time.RFC3339))
	}
	var labels []string
	for i := range p.Index % 3 {
		labels = append(labels, fmt.Sprintf(`{"id":%d,"name":"area-%[1]d","color":"0e8a16","default":false}`, i))
	}
	return fmt.Sprintf(`"id":%d,"number":%d,"state":%q,"draft":false,"merged":%t,"merged_at":%s,"title":"Retry the export of batch %[1]d",`+
		`"labels":[%[6]s],"created_at":%q,"updated_at":%q`, p.Index+1, p.number(), state, closed, merged, strings.Join(labels, ","),
		epoch.Format(time.RFC3339), updated.Format(time.RFC3339))
}

func (p Pull) author() string { return fmt.Sprint("developer-", p.Index%97) }

// description is of 50 bytes to 16 KB, mostly short: about 500 at the median.
func (p Pull) description() string {
	random := rand.New(rand.NewPCG(uint64(p.Index), 1)) //nolint:gosec // the same text for every contender
	size := int(min(max(500*math.Exp(1.2*random.NormFloat64()), 50), 16<<10))
	words := strings.Fields(`the export retries a batch when its upload fails and keeps \"order\" for naïve callers \r\n- tests cover timeouts`)
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[random.IntN(len(words))] + " ")
	}
	return text.String()
}

var repoObjects = sync.OnceValue(func() (objects [Repos]string) {
	for i := range objects {
		objects[i] = repoObject(i)
	}
	return objects
})

// Delivery is the signed HTTP request of a pull_request event: opened, synchronize or closed.
func (p Pull) Delivery(action string) []byte {
	repo, owner, author := repoObjects()[p.repo()], userObject(ownerName(p.repo()), "Organization"), userObject(p.author(), "User")
	self := fmt.Sprintf("%s/repos/%s/pulls/%d", api, p.Repo(), p.number())
	var push string
	if action == "synchronize" {
		push = fmt.Sprintf(`"before":%q,"after":%q,`, Pull{p.Index, p.Pushes - 1}.Head(), p.Head())
	}
	body := fmt.Appendf(nil, `{"action":%q,"number":%d,%s"pull_request":{%s,"user":%s,"body":"%s",%s,"assignees":[%s],"requested_reviewers":[%s],`+
		`"head":{"ref":"change-%d","sha":%q,"user":%s,"repo":%s},"base":{"ref":"main","sha":%q,"user":%s,"repo":%s}},`+
		`"repository":%s,"organization":%s,"sender":%s,"installation":{"id":%d,"node_id":"MDIzOkludGVncmF0aW9u"}}`,
		action, p.number(), push, p.fields(action == "closed"), author, p.description(), pullDetails(self), author, userObject("lead", "User"),
		p.Index, p.Head(), owner, repo, baseSHA(p.repo()), owner, repo, repo, owner, author, 1+p.repo()%installations)
	mac := hmac.New(sha256.New, []byte(Secret))
	mac.Write(body)
	sum := mac.Sum(nil)
	return fmt.Appendf(nil, "POST /webhook HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: GitHub-Hookshot/bench\r\nContent-Type: application/json\r\n"+
		"X-GitHub-Event: pull_request\r\nX-GitHub-Delivery: %x\r\nX-Hub-Signature-256: sha256=%x\r\nContent-Length: %d\r\n\r\n%s", sum[:16], sum, len(body), body)
}

// listed is the pull request as the mock's API has it.
func (p Pull) listed() string {
	repo := fmt.Sprintf(`{"id":%d,"full_name":%q,"owner":{"login":%q}}`, firstRepoID+p.repo(), p.Repo(), ownerName(p.repo()))
	return fmt.Sprintf(`{%s,"body":"%s","user":{"login":%q},"head":{"sha":%q,"repo":%s},"base":{"ref":"main","sha":%q,"repo":%[5]s}}`,
		p.fields(false), p.description(), p.author(), p.Head(), repo, baseSHA(p.repo()))
}
