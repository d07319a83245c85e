package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/conclave/conclave/internal/setup"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/bolt"
	"github.com/conclave/conclave/internal/store/redis"
)

// StoreSettings names the store, as it is typed.
type StoreSettings struct {
	DataDir      string `env:"CONCLAVE_DATA_DIR" placeholder:"conclave-data" help:"The folder of the embedded store, which is used unless Redis is set."`
	RedisURL     string `env:"CONCLAVE_REDIS_URL" placeholder:"URL" help:"A Redis, for any number of replicas. With a password, use the variable or CONCLAVE_REDIS_URL_FILE."`
	RedisDurable string `env:"CONCLAVE_REDIS_DURABLE" placeholder:"false" help:"Confirms that a Redis which hides its settings has appendonly and noeviction."`
}

// StoreConfig is StoreSettings, checked.
type StoreConfig struct {
	DataDir      string
	RedisURL     string
	RedisDurable bool
	// Clock, if set, is the embedded store's. The demo plays its history with it.
	Clock func() time.Time
	// RedisTimeout, if set, replaces the time that Redis has for an answer. Tests on a busy machine need longer.
	RedisTimeout time.Duration
}

// LoadStore checks only the settings of the store.
func (s *StoreSettings) LoadStore(getenv func(string) string) (StoreConfig, error) {
	r := &reader{getenv: getenv}
	cfg := s.read(r)
	return cfg, errors.Join(r.problems...)
}

func (s *StoreSettings) read(r *reader) StoreConfig {
	durable := r.boolean("CONCLAVE_REDIS_DURABLE", s.RedisDurable)
	return StoreConfig{DataDir: cmp.Or(s.DataDir, DefaultDataDir), RedisURL: cmp.Or(s.RedisURL, r.secret("CONCLAVE_REDIS_URL")), RedisDurable: durable}
}

// Open opens the store.
func (c StoreConfig) Open(ctx context.Context, log *slog.Logger) (store.Store, error) {
	if c.RedisURL != "" {
		s, err := redis.Open(ctx, redis.Options{URL: c.RedisURL, DurabilityConfirmed: c.RedisDurable, Timeout: c.RedisTimeout, Logger: log})
		if err != nil {
			return nil, fmt.Errorf("CONCLAVE_REDIS_URL: %w", err)
		}
		return s, nil
	}
	if c.Clock == nil {
		c.Clock = time.Now
	}
	if err := setup.MakeDataDir(c.DataDir); err != nil {
		return nil, fmt.Errorf("CONCLAVE_DATA_DIR: %w", err)
	}
	s, err := bolt.OpenWithClock(c.DataDir, c.Clock)
	if err != nil {
		return nil, fmt.Errorf("CONCLAVE_DATA_DIR: %w", err)
	}
	return s, nil
}
