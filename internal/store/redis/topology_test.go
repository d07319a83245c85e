package redis_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
)

// await waits until a server's answer to a command holds want.
func await(t *testing.T, server *storetest.RedisServer, password, want string, words ...any) {
	t.Helper()
	storetest.Eventually(t, fmt.Sprint(words, " says ", want), func() bool {
		return strings.Contains(fmt.Sprint(tell(t, server, password, words...).Val()), want)
	})
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	const password = "for-redis"
	args := []string{"--requirepass", password, "--masterauth", password, "--repl-diskless-sync-delay", "0"}
	primary := storetest.StartRedis(t, args...)
	replica := storetest.StartRedis(t, append(args, "--replicaof", "127.0.0.1", strconv.Itoa(primary.Port))...)
	await(t, primary, password, "state=online", "info", "replication")
	sentinel := storetest.StartSentinel(t, "requirepass for-sentinel",
		fmt.Sprintf("sentinel monitor main 127.0.0.1 %d 1", primary.Port), "sentinel auth-pass main "+password,
		"sentinel down-after-milliseconds main 2000", "sentinel failover-timeout main 5000")
	await(t, sentinel, "for-sentinel", replica.Addr, "sentinel", "replicas", "main")
	s := openImpatient(t, "redis+sentinel://:for-sentinel@"+sentinel.Addr+"?master_name=main&password="+password)
	heard := storetest.Listen(t, s)
	must(t, s.Commit(t.Context(), announce("before")))
	await(t, replica, password, "{conclave}:r:before", "keys", "*")
	primary.Stop()
	recovers(t, s)
	wantRecord(t, s, "before", true)
	if !slices.ContainsFunc(heard(), missed) {
		t.Error("watchers were not told Missed")
	}
}

// startCluster starts n nodes. The first serves every slot but the store's, the second only that, and others none.
func startCluster(t *testing.T, n int) (nodes []*storetest.RedisServer, url string) {
	var buses []string
	for i := range n {
		buses = append(buses, strconv.Itoa(storetest.FreePort(t)))
		nodes = append(nodes, storetest.StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", buses[i], "--repl-diskless-sync-delay", "0"))
		must(t, tell(t, nodes[i], "", "cluster", "set-config-epoch", i+1).Err())
	}
	slot, err := tell(t, nodes[0], "", "cluster", "keyslot", "conclave").Int()
	must(t, err)
	must(t, tell(t, nodes[0], "", "cluster", "addslotsrange", 0, slot-1, slot+1, 16383).Err())
	must(t, tell(t, nodes[1], "", "cluster", "addslots", slot).Err())
	for i, node := range nodes {
		for j := range i {
			must(t, tell(t, node, "", "cluster", "meet", "127.0.0.1", nodes[j].Port, buses[j]).Err())
		}
	}
	for _, node := range nodes {
		await(t, node, "", "cluster_state:ok", "cluster", "info")
	}
	return nodes, "redis+cluster://" + nodes[0].Addr
}

func TestCluster(t *testing.T) {
	t.Parallel()
	nodes, url := startCluster(t, 2)
	turn := make(chan struct{}, 1) // the cases share the cluster, one at a time
	storetest.Run(t, func(tb testing.TB) store.Store {
		turn <- struct{}{}
		tb.Cleanup(func() { <-turn })
		must(tb, tell(t, nodes[1], "", "flushall").Err())
		return storetest.OpenRedis(tb, url)
	})
}

func TestClusterFailover(t *testing.T) {
	t.Parallel()
	nodes, url := startCluster(t, 3)
	primary, replica := nodes[1], nodes[2]
	must(t, tell(t, replica, "", "cluster", "replicate", tell(t, primary, "", "cluster", "myid").Val()).Err())
	s := openImpatient(t, url)
	must(t, s.Commit(t.Context(), announce("before")))
	await(t, replica, "", "{conclave}:r:before", "keys", "*")
	primary.Stop()
	must(t, tell(t, replica, "", "cluster", "failover", "takeover").Err())
	recovers(t, s)
	wantRecord(t, s, "before", true)
}
