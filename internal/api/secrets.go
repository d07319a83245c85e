package api

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// minSecret leaves out a secret so short that honest text could hold it.
const minSecret = 16

// standIn has the shape of a token that conclave makes.
var standIn = []byte(thread.TokenPrefix + "secret_" + strings.Repeat("A", 26))

// ownSecrets are the secrets that the operator chose, as JSON spells them. They have no shape to be known by.
type ownSecrets [][]byte

func spell(secrets []string) (spellings ownSecrets) {
	for _, secret := range secrets {
		if len(secret) < minSecret {
			continue
		}
		plain, _ := wire.Encode(secret) // a string always encodes
		spellings = append(spellings, plain[1:len(plain)-1])
		if escaped, _ := json.Marshal(secret); !bytes.Equal(escaped, plain) {
			spellings = append(spellings, escaped[1:len(escaped)-1])
		}
	}
	return spellings
}

// mask gives each of them a token's shape, so that the field which holds it is refused by name, or redacted.
func (s ownSecrets) mask(input []byte) []byte {
	for _, secret := range s {
		if bytes.Contains(input, secret) {
			input = bytes.ReplaceAll(input, secret, standIn)
		}
	}
	return input
}
