package setup_test

import (
	"testing"

	"github.com/conclave/conclave/internal/setup"
)

func TestAPathCanFollowThePublicAddress(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]string{
		"":                                 "",
		"HTTPS://example.com/\r\n":         "https://example.com",
		"http://127.0.0.1:8080/conclave//": "http://127.0.0.1:8080/conclave",
	} {
		if got, err := setup.PublicURL(raw); err != nil || got != want {
			t.Errorf("%q gave %q, %v", raw, got, err)
		}
	}
	for _, raw := range []string{
		"/", "example.com", "ftp://example.com", "https://:8080", "https://me:secret@example.com",
		"https://example.com?", "https://example.com/?a=b", "https://example.com/#", "https://exa mple.com",
	} {
		if got, err := setup.PublicURL(raw); err == nil {
			t.Errorf("%q passed as %q", raw, got)
		}
	}
}
