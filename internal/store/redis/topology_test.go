package redis_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/redis"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/turnlock"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open is for a store that will meet outages, which the usual long time-out would draw out.
func open(t *testing.T, url string, confirmed bool) (store.Store, error) {
	s, err := redis.Open(t.Context(), redis.Options{URL: url, DurabilityConfirmed: confirmed, Timeout: 5 * time.Second, Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		t.Cleanup(func() { ok(t, s.Close()) })
	}
	return s, err
}

func twoReplicas(t *testing.T, url string) (a, b store.Store) {
	a, errA := open(t, url, false)
	b, errB := open(t, url, false)
	ok(t, errors.Join(errA, errB))
	return a, b
}

// exercise writes under a new name through one replica, and finds it all through the other.
func exercise(t *testing.T, a, b store.Store, name string) {
	t.Helper()
	ctx, entry := t.Context(), store.Entry{Index: "live/names", Member: name}
	storetest.Eventually(t, "both replicas are ready", func() bool { return errors.Join(a.Ping(ctx), b.Ping(ctx), b.Sync(ctx)) == nil })
	heard := storetest.Listen(t, b)
	c := &store.Commit{Adds: []store.Entry{entry}, Locks: []turnlock.Op{turnlock.Acquire(name, "first", time.Hour)}}
	c.Put(name, []byte("value"))
	ok(t, a.Commit(ctx, c))
	if !slices.ContainsFunc(heard(), func(c store.Change) bool { return c.Missed || !c.Local && slices.Contains(c.Added, entry) }) {
		t.Error("the other replica heard nothing")
	}
	holds(t, b, name)
}

func holds(t *testing.T, s store.Store, name string) {
	t.Helper()
	found := 0
	ok(t, s.Export(t.Context(), func(key string, value []byte) error {
		if key == name && string(value) == "value" {
			found++
		}
		return nil
	}, func(e store.Entry) error {
		if e.Member == name {
			found++
		}
		return nil
	}))
	err := s.Commit(t.Context(), &store.Commit{Locks: []turnlock.Op{turnlock.Acquire(name, "second", time.Hour)}})
	if found != 2 || !errors.Is(err, turnlock.ErrHeld) {
		t.Errorf("of %q, the export has %d of 2 items, and taking its lock gives %v", name, found, err)
	}
}

func TestSentinelFollowsAFailover(t *testing.T) {
	t.Parallel()
	servers := storetest.StartMonitored(t)
	a, b := twoReplicas(t, servers.URL)
	exercise(t, a, b, "before")
	servers.CatchUp()
	servers.FailOver()
	exercise(t, a, b, "after")
	holds(t, a, "before")
}

func TestClusterFollowsAFailover(t *testing.T) {
	t.Parallel()
	var nodes []*storetest.RedisServer
	for i, slots := range [][]any{{0, 5000}, {5001, 10000}, {10001, 16383}, nil} {
		bus := strconv.Itoa(storetest.FreePort(t))
		node := storetest.StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-node-timeout", "2000", "--repl-diskless-sync-delay", "0")
		if slots != nil {
			node.Do("cluster", "addslotsrange", slots[0], slots[1])
			node.Do("cluster", "set-config-epoch", i+1)
		}
		for _, other := range nodes {
			other.Do("cluster", "meet", "127.0.0.1", node.Port, bus)
		}
		nodes = append(nodes, node)
	}
	allSay := func(text string, command ...any) func() bool {
		return func() bool {
			return !slices.ContainsFunc(nodes, func(n *storetest.RedisServer) bool { return !strings.Contains(n.Do(command...), text) })
		}
	}
	storetest.Eventually(t, "the cluster is up", allSay("cluster_state:ok", "cluster", "info"))
	slot, err := strconv.Atoi(nodes[0].Do("cluster", "keyslot", "{conclave}"))
	ok(t, err)
	ours := min((slot-1)/5000, 2)
	primary, spare := nodes[ours], nodes[3]
	spare.Do("cluster", "replicate", primary.Do("cluster", "myid"))

	a, b := twoReplicas(t, "redis+cluster://"+nodes[(ours+1)%3].Addr+"?addr="+nodes[(ours+2)%3].Addr)
	exercise(t, a, b, "before")
	storetest.Eventually(t, "all know the replica", allSay("slave", "cluster", "nodes"))
	storetest.Eventually(t, "the replica has it", func() bool { return strings.Contains(spare.Do("keys", "*"), "r:before") })
	exercise(t, a, b, "streamed") // a replica that has only had its first copy is not yet fit to be elected
	storetest.Eventually(t, "the replica has that", func() bool { return strings.Contains(spare.Do("keys", "*"), "r:streamed") })
	primary.Stop()
	exercise(t, a, b, "after")
	holds(t, a, "before")
}

func TestTLSChecksTheCertificate(t *testing.T) {
	t.Parallel()
	certificate, key := selfSigned(t)
	stranger, _ := selfSigned(t)
	port := strconv.Itoa(storetest.FreePort(t))
	storetest.StartRedis(t, "--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
	url := "rediss://127.0.0.1:" + port
	a, b := twoReplicas(t, url+"?ca_file="+certificate)
	exercise(t, a, b, "secret")
	for _, untrusted := range []string{url, url + "?ca_file=" + stranger} {
		if _, err := open(t, untrusted, false); err == nil || !strings.Contains(err.Error(), "certificate") {
			t.Errorf("%s: %v", untrusted, err)
		}
	}
}

func selfSigned(t *testing.T) (certificateFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ok(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = rand.Text()
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	ok(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	ok(t, err)
	dir := t.TempDir()
	certificateFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	ok(t, os.WriteFile(certificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	ok(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return certificateFile, keyFile
}

func TestPasswordsAndUsers(t *testing.T) {
	t.Parallel()
	server := storetest.StartRedis(t, "--requirepass", "p@ss/word",
		"--user", "conclave", "on", ">its-own", "~{conclave}:*", "&{conclave}:*", "+@all", "-@dangerous", "+config|get")
	a, _ := twoReplicas(t, "redis://:p%40ss%2Fword@"+server.Addr+"/3")
	b, _ := twoReplicas(t, "redis://conclave:its-own@"+server.Addr+"/3")
	exercise(t, a, b, "one way")
	exercise(t, b, a, "and back")
	for credentials, want := range map[string]string{"": "NOAUTH", ":a-wrong-word@": "WRONGPASS", ":p@ss/word@": "percent-encoded"} {
		_, err := open(t, "redis://"+credentials+server.Addr, true)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "-word") || strings.Contains(err.Error(), "/word") {
			t.Errorf("with %q: %v; want %q, and no password", credentials, err, want)
		}
	}
}

func TestOnlyADurableRedisIsTaken(t *testing.T) {
	t.Parallel()
	hidden := []string{"--user", "default", "on", "nopass", "~*", "&*", "+@all", "-config"}
	for name, tt := range map[string]struct {
		args      []string
		confirmed bool
		refusal   string
	}{
		"it evicts":                      {[]string{"--maxmemory-policy", "allkeys-lru"}, false, `set "maxmemory-policy noeviction"`},
		"it forgets":                     {[]string{"--appendonly", "no"}, false, `set "appendonly yes"`},
		"a confirmation is no exception": {[]string{"--appendonly", "no"}, true, `set "appendonly yes"`},
		"it will not say":                {hidden, false, "CONCLAVE_REDIS_DURABLE=true"},
		"the operator says for it":       {hidden, true, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := open(t, storetest.StartRedis(t, tt.args...).URL, tt.confirmed)
			if (err == nil) != (tt.refusal == "") || err != nil && !strings.Contains(err.Error(), tt.refusal) {
				t.Errorf("got %v, want %q", err, tt.refusal)
			}
		})
	}
}
