// Package signin keeps the console's sessions, and says whom each belongs to now.
//
// A session is a random secret that only the browser holds. The store has its hash, and the GitHub or admin token
// that it stands for, sealed with a key made from the secret: a copy of the store signs nobody in. That token is asked
// about again and again, so a session ends when it does. While GitHub cannot say what a person may read, they read
// nothing.
package signin

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// Life is how long a session lasts: as long as the token that GitHub gives for it.
const Life = 8 * time.Hour

const (
	expiryIndex = "sessions" // "expiry key"
	sweptAtOnce = 100
)

// ErrNoSession is a secret that is unknown, or whose session has ended.
var ErrNoSession = thread.Refuse(thread.Unauthenticated, "your session has ended; sign in again")

type kind string

const (
	byGitHub kind = "github"
	byToken  kind = "token"
	byLink   kind = "link" // no session itself, but whoever has it gets one
)

type session struct {
	Kind      kind      `json:"kind"`
	Sealed    []byte    `json:"sealed"`
	ExpiresAt time.Time `json:"expires_at"`
}

func keyOf(secret string) string {
	sum := sha256.Sum256([]byte("id " + secret))
	return "session/" + hex.EncodeToString(sum[:])
}

func sealOf(secret string) cipher.AEAD {
	key := sha256.Sum256([]byte("seal " + secret))
	block, _ := aes.NewCipher(key[:])              // fails only for a key of the wrong size
	seal, _ := cipher.NewGCMWithRandomNonce(block) // fails only for a cipher other than AES
	return seal
}

func expiry(key string, at time.Time) store.Entry {
	return store.Entry{Index: expiryIndex, Member: store.Stamp(at) + " " + key}
}

// start stores a session, and clears away some that have expired.
func (s *Service) start(ctx context.Context, how kind, token string) (secret string, err error) {
	now, c := s.store.Now(), &store.Commit{}
	expired, err := s.store.Range(ctx, store.Range{Index: expiryIndex, Before: store.Stamp(now), Limit: sweptAtOnce})
	if err != nil {
		return "", fmt.Errorf("list expired sessions: %w", err)
	}
	for _, member := range expired {
		_, key, _ := strings.Cut(member, " ")
		c.Deletes = append(c.Deletes, key)
		c.Remove(store.Entry{Index: expiryIndex, Member: member})
	}
	secret = rand.Text()
	sealed := sealOf(secret).Seal(nil, nil, []byte(token), nil) //nolint:gosec // this cipher draws its own nonce
	made := session{Kind: how, Sealed: sealed, ExpiresAt: now.Add(Life)}
	c.Add(expiry(keyOf(secret), made.ExpiresAt))
	if err := c.Save(keyOf(secret), made); err != nil {
		return "", err
	}
	if err := s.store.Commit(ctx, c); err != nil {
		return "", fmt.Errorf("store a session: %w", err)
	}
	return secret, nil
}

func (s *Service) open(ctx context.Context, secret string) (how kind, token string, err error) {
	stored, _, err := store.Load[session](ctx, s.store, keyOf(secret))
	if err != nil {
		return "", "", fmt.Errorf("read a session: %w", err)
	}
	plain, err := sealOf(secret).Open(nil, nil, stored.Sealed, nil)
	if err != nil || !s.store.Now().Before(stored.ExpiresAt) {
		return "", "", ErrNoSession
	}
	return stored.Kind, string(plain), nil
}

// End ends a session on every replica.
func (s *Service) End(ctx context.Context, secret string) error {
	key := keyOf(secret)
	stored, version, err := store.Load[session](ctx, s.store, key)
	if err == nil && version != 0 {
		err = s.store.Commit(ctx, &store.Commit{Deletes: []string{key}, Removes: []store.Entry{expiry(key, stored.ExpiresAt)}})
	}
	if err != nil {
		return fmt.Errorf("end a session: %w", err)
	}
	s.people.Remove(key)
	return nil
}
