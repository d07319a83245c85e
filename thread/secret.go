package thread

import (
	"regexp"
	"strings"
)

// TokenPrefix starts every token and invite code that conclave makes, so that a leaked one can be recognised.
const TokenPrefix = "conclave_"

// A secret's pattern is tried only on text that has its marker, which keeps the usual case cheap.
var secrets = []struct {
	name, marker string
	pattern      *regexp.Regexp
}{
	{"a private key", "PRIVATE KEY", regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----[^-]*(-[^-]+)*(-----END [A-Z0-9 ]*-----)?`)},
	{"a conclave token", TokenPrefix, regexp.MustCompile(TokenPrefix + `[a-z]+_[A-Z2-7]{26,}`)},
	{"a GitHub token", "gh", regexp.MustCompile(`gh[pousr]_([A-Za-z0-9]{30,}|\d+_[\w.-]{30,})`)},
	{"a GitHub token", "github_pat_", regexp.MustCompile(`github_pat_\w{30,}`)},
	{"a model vendor's key", "sk-", regexp.MustCompile(`\bsk-((ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})`)},
	{"a model vendor's key", "AIza", regexp.MustCompile(`AIza[\w-]{35}`)},
	{"a model vendor's key", "ya29.", regexp.MustCompile(`ya29\.[\w-]{40,}`)},
	{"a model vendor's key", "xai-", regexp.MustCompile(`\bxai-[A-Za-z0-9]{40,}`)},
	{"a model vendor's key", "gsk_", regexp.MustCompile(`\bgsk_[A-Za-z0-9]{40,}`)},
	{"a model vendor's key", "hf_", regexp.MustCompile(`\bhf_[A-Za-z0-9]{34,}`)},
}

// CheckNoSecret refuses text that holds a credential, naming the field and never the credential.
func CheckNoSecret(field, text string) error {
	for _, s := range secrets {
		if strings.Contains(text, s.marker) && s.pattern.MatchString(text) {
			return Refuse(SecretBlocked, "%s contains what looks like %s; say where it is without repeating it", field, s.name)
		}
	}
	return nil
}

// Redact blanks the credentials in text that cannot be refused, such as the reason for a failed turn.
func Redact(text string) string {
	for _, s := range secrets {
		if strings.Contains(text, s.marker) {
			text = s.pattern.ReplaceAllLiteralString(text, "[redacted]")
		}
	}
	return text
}
