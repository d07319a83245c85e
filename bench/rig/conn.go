package rig

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json"
	"golang.org/x/sync/errgroup"
)

// Conn is one keep-alive connection. It costs a fraction of an http.Client, so the server is what gets measured.
type Conn struct {
	Header string // lines to send with each Call

	conn    net.Conn
	in      *bufio.Reader
	body    bytes.Buffer
	release func() bool
}

// Dial connects until Close or the end of ctx. The token may be empty.
func Dial(ctx context.Context, addr, token string) (*Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	c := &Conn{conn: conn, in: bufio.NewReaderSize(conn, 16<<10), release: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	if token != "" {
		c.Header = "Authorization: Bearer " + token + "\r\n"
	}
	return c, nil
}

// Close hangs up.
func (c *Conn) Close() {
	c.release()
	_ = c.conn.Close()
}

// Send writes a whole request. Any answer but a 2xx is an error. The body is good until the next call.
func (c *Conn) Send(request []byte) ([]byte, error) {
	if err := c.conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	if _, err := c.conn.Write(request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.body.Reset()
	if _, err = c.body.ReadFrom(response.Body); err == nil && response.StatusCode/100 != 2 {
		line, _, _ := bytes.Cut(request, []byte(" HTTP/"))
		err = fmt.Errorf("%s: %s: %.300s", line, response.Status, &c.body)
	}
	return c.body.Bytes(), err
}

// Call sends JSON.
func (c *Conn) Call(method, path, body string) ([]byte, error) {
	return c.Send(c.request(method, path, body))
}

// Do is Call where the answer does not matter.
func (c *Conn) Do(method, path, body string) error {
	_, err := c.Call(method, path, body)
	return err
}

func (c *Conn) request(method, path, body string) []byte {
	return fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: %s\r\n%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		method, path, c.conn.RemoteAddr(), c.Header, len(body), body)
}

// Turn is what a harness here needs of one.
type Turn struct {
	ID      string `json:"id"`
	HeadSHA string `json:"head_sha"`
}

// Next waits for a turn. Its ID is empty if none came.
func (c *Conn) Next(seconds int) (Turn, error) {
	return c.take("/v1/turns/next", fmt.Sprintf(`{"wait_seconds":%d}`, seconds))
}

// Claim takes the turn on a thread.
func (c *Conn) Claim(threadID string) (Turn, error) {
	return c.take("/v1/threads/"+threadID+"/claim", "{}")
}

func (c *Conn) take(path, request string) (turn Turn, err error) {
	body, err := c.Call(http.MethodPost, path, request)
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, &turn)
	}
	return turn, err
}

// Approval is the usual review, and the payload of the peers' jobs.
const Approval = `{"stance":"independent","verdict":"approve","note":"I read the diff and the callers of each changed function. ` +
	`The new branch is covered by a test, errors reach the caller, and nothing is left holding the lock."}`

// Submit ends a turn.
func (c *Conn) Submit(turn Turn, review string) error {
	return c.Do(http.MethodPost, "/v1/turns/"+turn.ID+"/submit", review)
}

// Spread calls do for 0 to n-1, over one connection for each token.
func Spread(ctx context.Context, addr string, tokens []string, n int, do func(c *Conn, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for _, token := range tokens {
		group.Go(func() error {
			c, err := Dial(ctx, addr, token)
			if err != nil {
				return err
			}
			defer c.Close()
			for i := int(taken.Add(1)); i <= n && err == nil; i = int(taken.Add(1)) {
				err = do(c, i-1)
			}
			return err
		})
	}
	return group.Wait()
}

// Deliver sends n deliveries over 32 connections.
func Deliver(ctx context.Context, addr string, n int, delivery func(i int) []byte) error {
	return Spread(ctx, addr, make([]string, 32), n, func(c *Conn, i int) error {
		_, err := c.Send(delivery(i))
		return err
	})
}

// Fetch makes a call that is not measured.
func Fetch(ctx context.Context, method, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	request.Header.Set("Accept-Encoding", "identity") // compressing the metrics would take the server's core
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %.300s", method, url, response.Status, body)
	}
	return body, err
}
