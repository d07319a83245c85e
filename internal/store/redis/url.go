package redis

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// errURL never quotes the URL: a password that needed escaping could be in any part of it.
var errURL = errors.New("the Redis URL is not valid: use redis://[USER:PASSWORD@]HOST:PORT[/DB], " +
	"redis+sentinel://HOST:PORT[/DB]?master_name=NAME&addr=HOST:PORT[&password=PASSWORD] or " +
	"redis+cluster://[USER:PASSWORD@]HOST:PORT?addr=HOST:PORT, with rediss for TLS and the password percent-encoded")

// target is where a URL points.
type target struct {
	url      string // as go-redis reads it
	topology string // "", "sentinel" or "cluster"
	roots    *x509.CertPool
}

func parseTarget(raw string) (target, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Hostname() == "" || u.Fragment != "" || strings.Contains(u.Path+u.RawQuery, "@") {
		return target{}, errURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return target{}, errURL
	}
	var t target
	if u.Scheme, t.topology, _ = strings.Cut(u.Scheme, "+"); u.Scheme != "redis" && u.Scheme != "rediss" {
		return target{}, errURL
	}
	for _, option := range []string{"replica_only", "read_only", "route_randomly", "route_by_latency"} {
		if query.Has(option) {
			return target{}, fmt.Errorf("remove %s from the Redis URL: conclave must read from the primary", option)
		}
	}
	if file := query.Get("ca_file"); file != "" {
		if u.Scheme != "rediss" {
			return target{}, errors.New("the Redis URL has a ca_file but no TLS: start it with rediss")
		}
		if t.roots, err = readRoots(file); err != nil {
			return target{}, err
		}
	}
	query.Del("ca_file")
	u.RawQuery = query.Encode()
	t.url = u.String()
	return t, nil
}

func readRoots(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file) //nolint:gosec // named by the operator
	if err != nil {
		return nil, fmt.Errorf("read the Redis URL's ca_file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the Redis URL's ca_file %s holds no PEM certificate", file)
	}
	return roots, nil
}

// client makes a client, not yet connected, and gives its database's number. Each command's context bounds it.
func (t target) client(timeout time.Duration) (goredis.UniversalClient, int, error) {
	// RESP2 spares each reply a look for push messages, of which the store has no need.
	const protocol = 2
	quiet := &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	switch t.topology {
	case "":
		o, err := goredis.ParseURL(t.url)
		if err != nil {
			return nil, 0, t.explain(err)
		}
		o.Protocol, o.ContextTimeoutEnabled, o.DialerRetries, o.MaintNotificationsConfig = protocol, true, 1, quiet
		o.DialTimeout, o.ReadTimeout, o.TLSConfig = timeout, timeout, t.trusting(o.TLSConfig)
		return goredis.NewClient(o), o.DB, nil
	case "sentinel":
		o, err := goredis.ParseFailoverURL(t.url)
		if err != nil {
			return nil, 0, t.explain(err)
		}
		if o.MasterName == "" {
			return nil, 0, errors.New("the Redis URL names Sentinels but no master: add ?master_name=NAME")
		}
		o.Protocol, o.ContextTimeoutEnabled, o.DialerRetries = protocol, true, 1
		o.DialTimeout, o.ReadTimeout, o.TLSConfig = timeout, timeout, t.trusting(o.TLSConfig)
		return goredis.NewFailoverClient(o), o.DB, nil
	case "cluster":
		o, err := goredis.ParseClusterURL(t.url)
		if err != nil {
			return nil, 0, t.explain(err)
		}
		o.Protocol, o.ContextTimeoutEnabled, o.DialerRetries, o.MaintNotificationsConfig = protocol, true, 1, quiet
		o.DialTimeout, o.ReadTimeout, o.TLSConfig = timeout, timeout, t.trusting(o.TLSConfig)
		o.ClusterStateReloadInterval = 2 * time.Second // a dead primary cannot say who has replaced it
		return goredis.NewClusterClient(o), 0, nil
	}
	return nil, 0, errURL
}

func (t target) trusting(config *tls.Config) *tls.Config {
	if config != nil {
		config.RootCAs = t.roots
	}
	return config
}

// explain adds go-redis's complaint, unless that could quote part of a password in the query.
func (t target) explain(err error) error {
	if strings.Contains(t.url, "password=") {
		return errURL
	}
	return fmt.Errorf("%w (%w)", errURL, err)
}
