package github

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json"
)

// GrantLag is how long a process that was not told of it can take to find that a permission has been granted.
const GrantLag = time.Minute

// A grant is what an installation has accepted, and the calls that GitHub has refused for want of more. Each refusal
// costs quota, so such a call is not sent again until a new token has the permission; tokens cost none.
type grant struct {
	accepted atomic.Pointer[map[string]string] // as the latest token has them
	renewed  atomic.Pointer[time.Time]
	refused  sync.Map // the permission that each route needs
}

var variableSegment = regexp.MustCompile(`/contents/.*|/[^/]*\d[^/]*`)

// route is a request without its query, file, numbers and commits. It keeps the repository, since a public one can be
// read without any permission.
func (r request) route() string {
	path, _, _ := strings.Cut(r.path, "?")
	if parts := strings.SplitN(path, "/", 4); len(parts) == 4 {
		path = strings.Join(parts[:3], "/") + variableSegment.ReplaceAllString("/"+parts[3], "/*")
	}
	return r.method + " " + path
}

// RenewGrant has the installation's next call find out what it may do now.
func (a *App) RenewGrant(installation int64) { a.installation(installation).renewGrant() }

// renewGrant drops the token, which would go on lacking a permission for an hour after it was granted.
func (c *client) renewGrant() {
	if c.tokens != nil {
		c.tokens.discard(c.tokens.minter.Load())
	}
}

// noteRefusal remembers a call that failed for a permission which GitHub has named.
func (c *client) noteRefusal(r request, err error) {
	if missing, ok := errors.AsType[*PermissionError](err); ok && missing.Permission != "" && c.tokens != nil {
		c.grant.refused.Store(r.route(), missing.Permission)
		c.grant.renewed.Store(new(time.Now()))
	}
}

// checkGrant fails a call that GitHub would only refuse again.
func (c *client) checkGrant(ctx context.Context, r request) error {
	renewed := c.grant.renewed.Load()
	if renewed == nil {
		return nil
	}
	needed, refused := c.grant.refused.Load(r.route())
	if !refused {
		return nil
	}
	if time.Since(*renewed) >= GrantLag && c.grant.renewed.CompareAndSwap(renewed, new(time.Now())) {
		c.renewGrant()
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := c.tokens.minter.Load().Token(ctx); err != nil {
		return c.tokens.explain(err)
	}
	if !c.grant.allows(needed.(string)) {
		return &PermissionError{Permission: needed.(string)}
	}
	c.grant.refused.Delete(r.route())
	return nil
}

// allows takes GitHub's form: alternatives between semicolons, each a list such as "issues=write,contents=read". A token
// that lists no permission proves nothing.
func (g *grant) allows(needed string) bool {
	accepted, levels := *g.accepted.Load(), []string{"read", "write", "admin"}
	lacks := func(permission string) bool {
		name, level, _ := strings.Cut(strings.TrimSpace(permission), "=")
		return slices.Index(levels, accepted[name]) < slices.Index(levels, level)
	}
	return len(accepted) == 0 || slices.ContainsFunc(strings.Split(needed, ";"), func(all string) bool {
		return !slices.ContainsFunc(strings.Split(all, ","), lacks)
	})
}

// read takes the permissions from the answer that holds a new token, and leaves its body to be read again.
// ghinstallation has them too, but gives them out without its lock.
func (g *grant) read(minted *http.Response) error {
	body := minted.Body
	defer body.Close()
	return readBody(body, func(content []byte) error {
		var token struct {
			Permissions map[string]string `json:"permissions"`
		}
		minted.Body = io.NopCloser(bytes.NewReader(bytes.Clone(content)))
		err := json.Unmarshal(content, &token)
		if err == nil {
			g.accepted.Store(&token.Permissions)
		}
		return err
	})
}
