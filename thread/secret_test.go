package thread

import (
	"strings"
	"testing"
)

func TestSecretsAreRefusedAndRedacted(t *testing.T) {
	random := func(n int) string { return strings.Repeat("Zq7", n)[:n] }
	pem := func(kind, body string) string {
		return "-----BEGIN " + kind + "-----" + body + "-----END " + kind + "-----"
	}
	for _, secret := range []string{
		pem("RSA PRIVATE KEY", "\n"+random(64)+"\n"),
		pem("PRIVATE KEY", `\n`+random(64)+`\n`),
		pem("EC PRIVATE KEY", "\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES-128-CBC\r\n\r\n"+random(64)+"\r\n"),
		pem("PGP PRIVATE KEY BLOCK", "\n"+random(64)+"\n"),
		TokenPrefix + "harness_" + strings.ToUpper(random(26)),
		"ghp_" + random(36), "ghs_" + random(36), "ghs_12345_" + random(20) + "." + random(20), "github_pat_" + random(22) + "_" + random(59),
		"sk-ant-api03-" + random(90), "sk-proj-" + random(40) + "_" + random(8), "sk-" + random(48), "sk-or-v1-" + random(64),
		"AIza" + random(35), "ya29." + random(60), "xai-" + random(80), "gsk_" + random(52), "hf_" + random(34),
	} {
		text := `key = "` + secret + `", on line 3`
		if err := CheckNoSecret("body", text); CodeOf(err) != SecretBlocked || strings.Contains(strings.ToLower(err.Error()), "zq7") {
			t.Errorf("%.20s…: got %v", secret, err)
		}
		if got := Redact(text); got != `key = "[redacted]", on line 3` {
			t.Errorf("%.20s… is redacted as %q", secret, got)
		}
	}
}

func TestTalkOfSecretsIsNoSecret(t *testing.T) {
	for _, text := range []string{
		"a ghp_ token is logged", "keys start with sk-ant-", "the PRIVATE KEY is in git", "-----BEGIN PUBLIC KEY-----",
		"task-" + strings.Repeat("a", 40), "conclave_turns_claimed_total", strings.Repeat("0123456789abcdef", 4),
	} {
		if err := CheckNoSecret("body", text); err != nil || Redact(text) != text {
			t.Errorf("%q: got %v and %q", text, err, Redact(text))
		}
	}
}
