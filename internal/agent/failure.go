package agent

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/conclave/conclave/thread"
)

// How long to pause when the provider does not say.
const (
	ratePause  = 5 * time.Minute
	quotaPause = time.Hour
)

const maxExcerpt = 500

// Some programs give a provider's refusal only as text.
var (
	spentQuota  = regexp.MustCompile(`(?i)quota|usage limit|hit your .{0,20}limit|credit balance|out of credits`)
	rateLimited = regexp.MustCompile(`(?i)status:? 429\b|rate.limit`)
	notLoggedIn = regexp.MustCompile(`(?i)status:? 401\b|not logged in|/login|(log|sign) in again|api.key not valid|missing environment variable`)
)

// ProviderError sorts a model provider's failure into a *QuotaError, an ErrSetup or a plain error. The HTTP status and
// retryAfter are 0 where unknown. The message must be the provider's or the program's, never the model's.
func ProviderError(status int, message string, retryAfter time.Duration) error {
	detail, retryAfter := excerpt(message), max(retryAfter, 0)
	switch {
	case status == http.StatusUnauthorized || status != http.StatusTooManyRequests && notLoggedIn.MatchString(message):
		return fmt.Errorf("%w: log in or check the API key: %s", ErrSetup, detail)
	case status == http.StatusPaymentRequired || spentQuota.MatchString(message):
		return &QuotaError{RetryAfter: cmp.Or(retryAfter, quotaPause), Detail: detail}
	case status == http.StatusTooManyRequests || rateLimited.MatchString(message):
		return &QuotaError{RetryAfter: cmp.Or(retryAfter, ratePause), Detail: detail}
	case status != 0:
		return fmt.Errorf("the model's API answered %d: %s", status, detail)
	}
	return errors.New(detail)
}

// excerpt makes others' text fit for an error: one short line, without credentials or terminal codes. It keeps both
// ends, since a program names its fault first or last.
func excerpt(text string) string {
	words := strings.FieldsFunc(thread.Redact(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxExcerpt {
		return string(line[:maxExcerpt/2]) + " … " + string(line[len(line)-maxExcerpt/2:])
	}
	return cmp.Or(string(line), "no reason given")
}
