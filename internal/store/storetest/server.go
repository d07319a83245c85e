package storetest

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait for something that should happen, on a machine that may be loaded.
const patience = 30 * time.Second

// RedisServer is a redis-server process that belongs to one test.
type RedisServer struct {
	URL  string // redis://Addr
	Addr string
	Port int

	tb    testing.TB
	dir   string
	args  []string
	cmd   *exec.Cmd
	ended chan struct{}
}

// StartRedis starts the redis-server on PATH, on a free loopback port, with appendonly yes. The args follow on its
// command line, as in "--appendfsync", "always"; "{port}" in one stands for the port.
func StartRedis(tb testing.TB, args ...string) *RedisServer {
	tb.Helper()
	// By default Redis answers ahead of its write while an fsync is under way, so that a kill could lose the last commits.
	return startServer(tb, "appendonly yes\nappendfsync no\nsave \"\"\n", args)
}

// startSentinel starts a Sentinel with the given lines of configuration.
func startSentinel(tb testing.TB, lines ...string) *RedisServer {
	tb.Helper()
	return startServer(tb, strings.Join(lines, "\n")+"\n", []string{"--sentinel"})
}

func startServer(tb testing.TB, config string, args []string) *RedisServer {
	tb.Helper()
	r := &RedisServer{tb: tb, dir: tb.TempDir(), args: args}
	tb.Cleanup(r.Stop)
	var err error
	for range 5 { // a child process that is just starting may still hold the listener that tried the port
		r.Port = FreePort(tb)
		r.Addr = net.JoinHostPort("127.0.0.1", strconv.Itoa(r.Port))
		r.URL = "redis://" + r.Addr
		must(tb, os.WriteFile(r.configFile(), fmt.Appendf(nil, "bind 127.0.0.1\nport %d\n%s", r.Port, config), 0o600))
		if err = r.launch(); err == nil {
			return r
		}
	}
	tb.Fatal(err)
	return nil
}

// FreePort is a loopback port that is the test's until it ends, also while nothing listens on it. It lies below those
// that the system hands out, and holding its UDP twin keeps every other caller off it, in any process.
func FreePort(tb testing.TB) int {
	tb.Helper()
	const lowest, systems = 10_000, 32_768
	loopback := net.IPv4(127, 0, 0, 1)
	for range 100 {
		port := lowest + rand.IntN(systems-lowest) //nolint:gosec // no secret
		twin, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback, Port: port})
		if err != nil {
			continue
		}
		tb.Cleanup(func() { _ = twin.Close() })
		if listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback, Port: port}); err == nil {
			must(tb, listener.Close())
			return port
		}
	}
	tb.Fatal("no port is free")
	return 0
}

func (r *RedisServer) configFile() string { return filepath.Join(r.dir, "redis.conf") }

// Start starts a stopped server again, on the same port and data, and waits until it takes commands.
func (r *RedisServer) Start() {
	r.tb.Helper()
	must(r.tb, r.launch())
}

// Stop kills the server, as kill -9 does, and waits for it to end.
func (r *RedisServer) Stop() {
	if r.cmd != nil {
		_ = r.cmd.Process.Kill()
		<-r.ended
		r.cmd = nil
	}
}

func (r *RedisServer) launch() error {
	args := []string{r.configFile()}
	for _, arg := range r.args {
		args = append(args, strings.ReplaceAll(arg, "{port}", strconv.Itoa(r.Port)))
	}
	cmd := exec.Command("redis-server", args...) //nolint:gosec,noctx // the test's own arguments; Stop ends it
	cmd.Dir = r.dir
	endWithParent(cmd)
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start redis-server (make test provides one): %w", err)
	}
	ready, ended := make(chan struct{}), make(chan struct{})
	r.cmd, r.ended = cmd, ended
	var log bytes.Buffer
	go func() {
		defer close(ended)
		waiting := true
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if waiting {
				fmt.Fprintln(&log, lines.Text())
			}
			if waiting && (strings.Contains(lines.Text(), "Ready to accept") || strings.Contains(lines.Text(), "+monitor")) {
				waiting = false
				close(ready)
			}
		}
		_ = cmd.Wait()
	}()
	select {
	case <-ready:
		return nil
	case <-ended:
	case <-time.After(patience):
	}
	r.Stop()
	return fmt.Errorf("redis-server did not start:\n%s", &log)
}
