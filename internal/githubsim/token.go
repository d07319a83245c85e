package githubsim

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// token is an installation's access token or, without an installation, a signed-in user's.
type token struct {
	login        string
	installation *installation
	permissions  Permissions
	repos        []*repo // nil for all of the installation's
	expires      time.Time
}

func (t *token) covers(r *repo) bool {
	if t.installation == nil {
		return r.installation != nil && r.permission(t.login) != "none"
	}
	return r.installation == t.installation && (t.repos == nil || slices.Contains(t.repos, r))
}

// permits checks a need such as "checks=write" on a repository. A private one out of reach does not seem to exist.
func (t *token) permits(r *repo, need string) error {
	writes := strings.HasSuffix(need, "=write")
	switch {
	case !t.covers(r) && !r.public:
		return errNotFound
	case !t.covers(r) && !writes:
		return nil
	case !t.covers(r), !t.permissions.allow(need), !r.installation.permissions.allow(need),
		writes && t.installation == nil && accessRank[r.permission(t.login)] < accessRank["write"]:
		return notAccessible(need)
	case writes && r.archived:
		return errArchived
	}
	return nil
}

func notAccessible(need string) error {
	return refuse(403, "Resource not accessible by integration").with("X-Accepted-GitHub-Permissions", need)
}

// ExpireTokens ends every access token now, sooner than its holder expects.
func (s *Sim) ExpireTokens() {
	defer s.lock()()
	clear(s.tokens)
}

// Token returns a fresh access token for the repository's installation, as the App would get one.
func (h *Repo) Token() (string, error) {
	defer h.sim.lock()()
	in := h.repo.installation
	if in == nil {
		return "", fmt.Errorf("the App is not installed on %s", h.repo.fullName())
	}
	return h.sim.mint(&token{installation: in, permissions: in.permissions}), nil
}

// mint issues the long form of token, with every punctuation mark that GitHub's can hold.
func (s *Sim) mint(t *token) string {
	t.login, t.expires = s.app.Login(), s.now().Add(time.Hour).UTC().Truncate(time.Second)
	filler := strings.Repeat(rand.Text(), 8)
	secret := fmt.Sprintf("ghs_%d_eyJhbGciOiJFUzI1NiIsInR5cCI6IkpXVCJ9.eyJ%s.%s-%s_%s", s.app.ID, filler, rand.Text(), filler, rand.Text())
	s.tokens[secret] = t
	return secret
}

func credential(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	_, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return secret
}

func (s *Sim) authenticate(secret string) (*token, error) {
	t := s.tokens[secret]
	switch {
	case secret == "":
		return nil, refuse(401, "Requires authentication")
	case t == nil || !s.now().Before(t.expires):
		return nil, refuse(401, "Bad credentials")
	case t.installation != nil && t.installation.suspended != nil:
		return t, errSuspended
	}
	return t, nil
}

func (s *Sim) checkJWT(signed string) error {
	claims := jwt.MapClaims{} // iss may be a number or a string
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation(), jwt.WithJSONNumber())
	if _, err := parser.ParseWithClaims(signed, claims, func(*jwt.Token) (any, error) { return &s.app.Key.PublicKey, nil }); err != nil {
		return refuse(401, "A JSON web token could not be decoded")
	}
	issuer, now := fmt.Sprint(claims["iss"]), s.now().Unix()
	issued, issuedErr := strconv.ParseInt(fmt.Sprint(claims["iat"]), 10, 64)
	expires, expiresErr := strconv.ParseInt(fmt.Sprint(claims["exp"]), 10, 64)
	switch {
	case issuer != strconv.FormatInt(s.app.ID, 10) && issuer != s.app.ClientID:
		return refuse(404, "Integration not found")
	case issuedErr != nil || issued > now:
		return refuse(401, "'Issued at' claim ('iat') must be an Integer representing a time in the past")
	case expiresErr != nil || expires <= now:
		return refuse(401, "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires")
	case expires > now+600:
		return refuse(401, "'Expiration time' claim ('exp') is too far in the future")
	}
	return nil
}

func (c *call) createToken() (any, error) {
	var ask struct {
		Names       []string    `json:"repositories"`
		IDs         []int64     `json:"repository_ids"`
		Permissions Permissions `json:"permissions"`
	}
	if err := c.decode(&ask); err != nil {
		return nil, err
	}
	in, err := c.installation(c.number("id"))
	if err != nil {
		return nil, err
	}
	if in.suspended != nil {
		return nil, errSuspended
	}
	t := &token{installation: in, permissions: in.permissions}
	for name, level := range ask.Permissions {
		if !in.permissions.allow(name + "=" + level) {
			return nil, refuse(422, "The permissions requested are not granted to this installation.")
		}
	}
	if len(ask.Permissions) > 0 {
		t.permissions = withMetadata(ask.Permissions)
	}
	for _, id := range ask.IDs {
		t.repos = append(t.repos, c.repos[id])
	}
	for _, name := range ask.Names {
		t.repos = append(t.repos, c.names[strings.ToLower(in.account.Login+"/"+name)])
	}
	if len(t.repos) > 500 {
		return nil, invalid("at most 500 repositories can be named")
	}
	if slices.ContainsFunc(t.repos, func(r *repo) bool { return r == nil || r.installation != in }) {
		return nil, refuse(422, "There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	secret := c.mint(t)
	return struct {
		Token        string      `json:"token"`
		ExpiresAt    time.Time   `json:"expires_at"`
		Permissions  Permissions `json:"permissions"`
		Repositories []*RepoInfo `json:"repositories,omitempty"`
	}{secret, t.expires, t.permissions, mapped(t.repos, (*repo).info)}, nil
}
