package app

import (
	"cmp"
	"strings"

	"github.com/conclave/conclave/internal/setup"
)

// withStored fills in, from what `conclave setup` has stored, the settings and secrets that are not given. It leaves
// that out if another App is named, so that two Apps' credentials are never mixed.
func (s Settings) withStored(r *reader) *Settings {
	stored, err := setup.Load(cmp.Or(s.DataDir, DefaultDataDir))
	if id := strings.TrimSpace(s.GitHubAppID); id != "" && id != stored.AppID {
		return &s
	}
	r.check("CONCLAVE_DATA_DIR", err)
	s.GitHubAppID, s.GitHubURL = stored.AppID, cmp.Or(s.GitHubURL, stored.GitHubURL)
	s.GitHubClientID, s.PublicURL = cmp.Or(s.GitHubClientID, stored.ClientID), cmp.Or(s.PublicURL, stored.PublicURL)
	r.storedPolicy = stored.Policy
	r.stored = map[string]string{
		"CONCLAVE_GITHUB_PRIVATE_KEY": stored.PrivateKey, "CONCLAVE_GITHUB_WEBHOOK_SECRET": stored.WebhookSecret,
		"CONCLAVE_GITHUB_CLIENT_SECRET": stored.ClientSecret,
	}
	return &s
}
