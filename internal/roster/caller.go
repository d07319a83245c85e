package roster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// Caller is whom a credential belongs to.
type Caller struct {
	*thread.Harness
	Joined bool // it is a harness on the roster, as opposed to the admin token or a person
	Person bool // Slug is the GitHub login of somebody who has signed in
}

// Admin is the holder of the admin token.
func Admin() *Caller {
	grant := thread.Grant{Repos: []string{"*/*"}, Roles: []thread.Role{thread.RoleAdmin}}
	return &Caller{Harness: &thread.Harness{Slug: "admin", Grant: grant}}
}

var errUnknownToken = thread.Refuse(thread.Unauthenticated,
	"the token is missing, unknown or revoked; send Authorization: Bearer with the token from conclave join, or the admin token")

// Authenticate says whose token this is. Only hashes are compared, so timing tells nothing of a token.
func (s *Service) Authenticate(ctx context.Context, token string) (*Caller, error) {
	if token == "" {
		return nil, errUnknownToken
	}
	snapshot, err := s.Current(ctx)
	if err != nil {
		return nil, err
	}
	hash := digest(token)
	if h := snapshot.byToken[hash]; h != nil {
		return &Caller{Harness: h, Joined: true}, nil
	}
	if hash == cmp.Or(s.adminHash, snapshot.adminHash) {
		admin := Admin()
		admin.TokenHash = hash
		return admin, nil
	}
	return nil, errUnknownToken
}

// Recognise is Authenticate without a read, for a harness on the roster that this process last saw. Its token may since
// have been revoked or replaced, so nothing may be done for it or told to it before CheckCurrent on the present roster.
func (s *Service) Recognise(ctx context.Context, token string) (*Caller, error) {
	if h := s.cached.Load().byToken[digest(token)]; h != nil {
		return &Caller{Harness: h, Joined: true}, nil
	}
	return s.Authenticate(ctx, token)
}

// CheckCurrent refuses a caller whose token has been revoked or replaced since it was authenticated. A nil Caller is
// the server itself.
func (c *Caller) CheckCurrent(roster *thread.Roster) error {
	if c == nil || !c.Joined {
		return nil
	}
	if h := roster.Harnesses[c.Slug]; h == nil || h.Revoked || h.TokenHash != c.TokenHash {
		return errUnknownToken
	}
	return nil
}

// Require refuses a caller without the role.
func (c *Caller) Require(role thread.Role) error {
	if !c.Has(role) {
		return thread.Refuse(thread.Forbidden, "this needs the %s role, which %s does not have; use a token that has it", role, c.Slug)
	}
	return nil
}

// RequireServerAdmin refuses all but an admin over every repository.
func (c *Caller) RequireServerAdmin() error { return c.requireAdminOver("*/*") }

func (c *Caller) requireAdminOver(globs ...string) error {
	if err := c.Require(thread.RoleAdmin); err != nil {
		return err
	}
	if i := slices.IndexFunc(globs, func(glob string) bool { return !c.Covers(glob) }); i >= 0 {
		return thread.Refuse(thread.Forbidden, "%s is not an admin over %s; use the admin token", c.Slug, globs[i])
	}
	return nil
}

// MakeAdminToken makes the admin token on a first start without one, and returns it. Otherwise it returns "".
func (s *Service) MakeAdminToken(ctx context.Context) (token string, err error) {
	err = s.change(ctx, nil, func(r *record, _ *store.Commit, _ time.Time) (thread.Event, error) {
		if token = ""; s.adminHash != "" || r.AdminHash != "" {
			return thread.Event{}, nil
		}
		token = newSecret("admin")
		r.AdminHash = digest(token)
		return thread.Event{Type: "admin.created"}, nil
	})
	return token, err
}

func newSecret(kind string) string { return thread.TokenPrefix + kind + "_" + rand.Text() }

// digest needs no salt or stretching: the secrets that conclave makes are 130 random bits.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
