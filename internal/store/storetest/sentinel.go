package storetest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// Do sends the server one command, and fails the test on an error.
func (r *RedisServer) Do(words ...any) string {
	r.tb.Helper()
	client := goredis.NewClient(&goredis.Options{Addr: r.Addr, ReadTimeout: patience})
	defer client.Close()
	reply, err := client.Do(r.tb.Context(), words...).Result()
	must(r.tb, err)
	return fmt.Sprint(reply)
}

// Monitored is a primary, its replica and a Sentinel that watches them.
type Monitored struct {
	URL string

	tb                         testing.TB
	primary, replica, sentinel *RedisServer
}

// StartMonitored returns once the replica could take over. The args are for both servers, as in StartRedis.
func StartMonitored(tb testing.TB, args ...string) *Monitored {
	tb.Helper()
	args = append(args, "--repl-diskless-sync-delay", "0")
	m := &Monitored{tb: tb, primary: StartRedis(tb, args...), replica: StartRedis(tb, args...)}
	m.follow()
	m.sentinel = startSentinel(tb, fmt.Sprintf("sentinel monitor main 127.0.0.1 %d 1", m.primary.Port),
		"sentinel down-after-milliseconds main 60000", "sentinel failover-timeout main 3000")
	m.URL = "redis+sentinel://" + m.sentinel.Addr + "?master_name=main"
	Eventually(tb, "the Sentinel knows the replica", func() bool { return m.names(m.replica, "replicas") })
	return m
}

func (m *Monitored) follow() {
	m.replica.Do("replicaof", "127.0.0.1", m.primary.Port)
	Eventually(m.tb, "the replica has caught up", func() bool {
		return strings.Contains(m.replica.Do("info", "replication"), "master_link_status:up")
	})
}

func (m *Monitored) names(r *RedisServer, question string) bool {
	return strings.Contains(m.sentinel.Do("sentinel", question, "main"), strconv.Itoa(r.Port))
}

// CatchUp returns once the replica has all that the primary has now.
func (m *Monitored) CatchUp() {
	mark := time.Now().String()
	m.primary.Do("set", "caught-up", mark)
	Eventually(m.tb, "the replica has caught up", func() bool { return m.replica.Do("mget", "caught-up") == "["+mark+"]" })
}

// CutOffReplica stops replication, so that the next failover loses whatever is written until then.
func (m *Monitored) CutOffReplica() {
	m.replica.Do("config", "set", "masterauth", "a password that keeps it from connecting again")
	m.primary.Do("client", "kill", "type", "replica")
}

// FailOver kills the primary, waits until the Sentinel has promoted the replica, and brings the old primary back as
// the replica.
func (m *Monitored) FailOver() {
	m.tb.Helper()
	m.primary.Stop()
	// It is impatient only now, so that a busy machine cannot set off a failover of its own.
	m.sentinel.Do("sentinel", "set", "main", "down-after-milliseconds", 1000)
	m.replica.Do("config", "set", "masterauth", "")
	Eventually(m.tb, "the replica is promoted", func() bool { return m.names(m.replica, "get-master-addr-by-name") })
	m.sentinel.Do("sentinel", "set", "main", "down-after-milliseconds", 60000)
	m.primary, m.replica = m.replica, m.primary
	m.replica.Start()
	m.follow()
}
