//go:build linux

package faults

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
)

// alone is a server on the embedded store, with the repository acme/shop.
func alone(t *testing.T) (*replica, *githubsim.Sim, *githubsim.Repo) {
	sim := simtest.Start(t)
	server := newReplica(t, sim, nil).start()
	sim.SetWebhookURL(server.address() + "/webhook")
	return server, sim, simtest.Repo(t, sim, "acme/shop")
}

// request is the head of a POST that is both a delivery, signed for the body, and an admin's call.
func request(path, secret, body string, length int) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: conclave\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n"+
		"X-GitHub-Event: pull_request\r\nX-GitHub-Delivery: 1\r\nX-Hub-Signature-256: sha256=%x\r\n\r\n%s",
		path, testbed.AdminToken, length, mac.Sum(nil), body)
}

func dial(t *testing.T, server *replica) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.address(), "http://"))
	simtest.OK(t, err)
	t.Cleanup(func() { conn.Close() })
	simtest.OK(t, conn.SetDeadline(time.Now().Add(3*time.Minute)))
	return conn
}

// status is 0 if the server hangs up without an answer.
func status(t *testing.T, conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the server neither answered nor hung up")
	}
	if err != nil {
		return 0
	}
	return response.StatusCode
}

func TestOversizedNestedAndSlowRequestsAreRefused(t *testing.T) {
	t.Parallel()
	server, sim, _ := alone(t)
	secret := sim.App().WebhookSecret
	nested := func(path, field string, depth int) string {
		body := `{"action":"opened","` + field + `":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
		return request(path, secret, body, len(body))
	}
	var all sync.WaitGroup
	for name, tt := range map[string]struct {
		sent string
		want int
	}{
		"a delivery too large, before its body": {request("/webhook", secret, "", 26<<20), 413},
		"a call too large, before its body":     {request("/v1/threads", secret, "", 2<<20), 413},
		"headers too large":                     {"GET /healthz HTTP/1.1\r\nHost: conclave\r\nX-Pad: " + strings.Repeat("x", 80<<10) + "\r\n\r\n", 431},
		"a nested delivery":                     {nested("/webhook", "pull_request", 12<<20), 400},
		"a delivery nested where nobody looks":  {nested("/webhook", "other", 12<<20), 400},
		"a nested call":                         {nested("/v1/threads", "pr_url", 500_000), 422},
		"a nested call of MCP":                  {strings.Replace(nested("/mcp", "params", 500_000), "Host:", "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\nHost:", 1), 400},
		"headers that never end":                {"POST /webhook HTTP/1.1\r\nHost: conclave\r\n", 0},
		"a delivery that never ends":            {request("/webhook", secret, "{", 100), 400},
		"a call that never ends":                {request("/v1/threads", secret, "{", 100), 408},
	} {
		if strings.HasSuffix(name, "never ends") && !long() { // they take 30 s
			continue
		}
		conn := dial(t, server)
		all.Go(func() {
			began := time.Now()
			_, _ = io.WriteString(conn, tt.sent) // the refusal may come first
			if got := status(t, conn); got != tt.want {
				t.Errorf("%s: answered %d, want %d", name, got, tt.want)
			}
			t.Logf("%s: %s", name, time.Since(began).Round(time.Millisecond))
		})
	}
	all.Wait()
	if peak := server.peakMemory(); peak > 512<<20 {
		t.Errorf("the server took %d MB", peak>>20)
	}
}

func TestAFloodOfForgedDeliveriesTakesLittleAndKeepsNobodyOut(t *testing.T) {
	t.Parallel()
	const senders, size = 200, 25 << 20
	server, sim, repo := alone(t)
	sent := size - 1 // of each body, before its sender stalls
	if !long() {
		sent = 2 << 20 // still more, in all, than the server keeps
	}
	var arrived sync.WaitGroup
	filler, conns := bytes.Repeat([]byte(" "), sent), make([]net.Conn, senders)
	for i := range conns {
		conns[i] = dial(t, server)
		arrived.Go(func() {
			_, _ = io.WriteString(conns[i], request("/webhook", "not the secret", "", sent+1))
			_, _ = conns[i].Write(filler)
		})
	}
	deliver := func(body string) {
		pull, err := repo.PutSynthetic(githubsim.SyntheticPull{Body: body})
		simtest.OK(t, err)
		simtest.OK(t, pull.Announce("opened"))
		simtest.WaitCheck(t, pull, "in_progress")
	}
	deliver("while they arrive")
	arrived.Wait()
	deliver(strings.Repeat("too long for memory alone ", 10_000))
	spooled := diskUse(t, server.env["TMPDIR"])

	for _, conn := range conns {
		_, _ = conn.Write([]byte(" "))
		if got := status(t, conn); got != http.StatusUnauthorized && got != http.StatusBadRequest { // the latter if it ran out of time
			t.Errorf("a forgery was answered %d", got)
		}
	}
	for _, d := range sim.Deliveries() {
		if d.Status != http.StatusAccepted && d.Status != http.StatusNoContent {
			t.Errorf("a signed %s of %d bytes was answered %d %s", d.Event, len(d.Body), d.Status, d.Failure)
		}
	}
	peak, left := server.peakMemory(), diskUse(t, server.env["TMPDIR"])
	t.Logf("%d forgeries of %d MB took %d MB of memory and %d MB of disk", senders, (sent+1)>>20, peak>>20, spooled>>20)
	if peak > 512<<20 || spooled > 256<<20 || left > 0 {
		t.Errorf("that is too much, or %d bytes were left behind", left)
	}
}

func diskUse(t *testing.T, dir string) (bytes int64) {
	files, err := os.ReadDir(dir)
	simtest.OK(t, err)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

func TestASecondProcessOnOneDataDirectoryIsRefused(t *testing.T) {
	t.Parallel()
	first, sim, _ := alone(t)
	second := newReplica(t, sim, settings{"CONCLAVE_DATA_DIR": first.env["CONCLAVE_DATA_DIR"]})
	if second.launch() || !strings.Contains(second.lastLines(), "in use by another conclave process") {
		t.Fatalf("the second one said: %s", second.lastLines())
	}
	if first.kill(); !second.launch() {
		t.Errorf("after the first was killed, it said: %s", second.lastLines())
	}
}
