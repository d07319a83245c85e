package thread

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits on what callers send. Titles and bodies count code points, the rest bytes or items.
const (
	MaxTitle          = 200
	MaxBody           = 20_000
	MaxPath           = 1024
	MaxReviewFindings = 100
	MaxThreadFindings = 500
	MaxThreadReplies  = 500
	MaxThreadFixes    = 500
	MaxPolicyBytes    = 64 << 10
)

// CheckText refuses text that is too long or holds a secret.
func CheckText(field, text string, limit int) error {
	if len(text) > limit && utf8.RuneCountInString(text) > limit {
		return Invalidf(field, "is longer than %d characters; shorten it", limit)
	}
	return CheckNoSecret(field, text)
}

// RequireText is CheckText for a field that must say something.
func RequireText(field, text string, limit int) error {
	if strings.TrimSpace(text) == "" {
		return Invalidf(field, "is required")
	}
	return CheckText(field, text, limit)
}

// NormalizeTitle puts a title on one line, or refuses it.
func NormalizeTitle(field string, title *string) error {
	*title = strings.Join(strings.Fields(*title), " ")
	return RequireText(field, *title, MaxTitle)
}

// NormalizePath makes an optional path relative to the repository's root, or refuses it.
func NormalizePath(field string, p *string) error {
	if *p == "" {
		return nil
	}
	if len(*p) > MaxPath {
		return Invalidf(field, "is longer than %d bytes", MaxPath)
	}
	if *p = path.Clean(*p); !fs.ValidPath(*p) || strings.ContainsRune(*p, 0) {
		return Invalidf(field, "must be relative to the repository's root and stay inside it")
	}
	return CheckNoSecret(field, *p)
}

// OneOf lowers the case of an enumeration's value, or refuses it.
func OneOf[T ~string](field string, value *T, allowed []T) error {
	*value = T(strings.ToLower(strings.TrimSpace(string(*value))))
	if slices.Contains(allowed, *value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return Invalidf(field, "must be one of %s", strings.Join(names, ", "))
}

// Enum lists the values of an enumeration as a JSON Schema does.
func Enum[T ~string](values []T) []any {
	listed := make([]any, len(values))
	for i, v := range values {
		listed[i] = string(v)
	}
	return listed
}

var severityAliases = map[string]Severity{"critical": Blocker, "high": Blocker, "medium": Major, "low": Minor, "info": Nit}

// NormalizeSeverity is OneOf for severities, which also go by the names that other tools use.
func NormalizeSeverity(field string, s *Severity) error {
	if meant, ok := severityAliases[strings.ToLower(strings.TrimSpace(string(*s)))]; ok {
		*s = meant
	}
	return OneOf(field, s, Severities)
}

// Clip cuts text to a number of code points, and shows that it did.
func Clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}
