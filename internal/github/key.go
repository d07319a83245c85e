package github

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	pemBlock      = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
	pastingMarks  = strings.NewReplacer(`\r`, "", `\n`, "", "\ufeff", "", `"`, "", "'", "")
	errNotKeyText = errors.New("the private key is neither PEM nor base64: use the contents of the .pem file from GitHub")
)

// ParsePrivateKey reads an App's RSA key as people paste it: PKCS#1 or PKCS#8 PEM, with any line endings or a literal
// \n for each, or all of that in base64. Its errors never quote the key.
func ParsePrivateKey(data []byte) (*rsa.PrivateKey, error) {
	text := strings.TrimSpace(pastingMarks.Replace(string(data)))
	if text == "" {
		return nil, errors.New("the private key is empty")
	}
	if !strings.Contains(text, "-----BEGIN") {
		decoded, err := decodeBase64(text)
		if err != nil || !strings.Contains(string(decoded), "-----BEGIN") {
			return nil, errNotKeyText
		}
		text = pastingMarks.Replace(string(decoded))
	}
	block := pemBlock.FindStringSubmatch(text)
	switch {
	case block == nil:
		return nil, errors.New("the private key is cut short: its END line is missing")
	case strings.Contains(block[0], "ENCRYPTED"):
		return nil, errors.New("the private key is encrypted: use it without a passphrase")
	case block[1] != "RSA PRIVATE KEY" && block[1] != "PRIVATE KEY":
		return nil, fmt.Errorf("found %s where the App's RSA PRIVATE KEY should be", block[1])
	}
	der, err := decodeBase64(block[2])
	if err != nil {
		return nil, fmt.Errorf("the private key is damaged: %w", err)
	}
	return parseDER(der)
}

func parseDER(der []byte) (*rsa.PrivateKey, error) {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	parsed, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		return nil, errors.New("the private key is damaged: it is neither PKCS#1 nor PKCS#8")
	}
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok {
		return nil, errors.New("the private key is not an RSA key, as a GitHub App's is")
	}
	return key, nil
}

func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
}
