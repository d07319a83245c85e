package rig

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/goccy/go-json"
)

// SignIn gives a connection the admin's console session. There is one, since the server limits sign-ins.
func (c *Conclave) SignIn(ctx context.Context, conn *Conn) (err error) {
	if c.session == "" {
		err = c.signIn(ctx)
	}
	conn.Header += "Cookie: " + c.session + "\r\n"
	return err
}

func (c *Conclave) signIn(ctx context.Context) error {
	form := strings.NewReader(url.Values{"token": {AdminToken}}.Encode())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/auth/token", form)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request) // the redirect has the cookie
	if err != nil {
		return err
	}
	defer response.Body.Close()
	cookies := response.Cookies()
	if len(cookies) == 0 {
		return errors.New("signing in set no cookie: " + response.Status)
	}
	c.session = cookies[0].Name + "=" + cookies[0].Value
	return nil
}

// Tool calls an MCP tool. Its refusal is an error.
func (c *Conn) Tool(name, arguments string) error {
	defer func(header string) { c.Header = header }(c.Header)
	c.Header += "Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2025-06-18\r\n"
	body, err := c.Call(http.MethodPost, "/mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments))
	if err != nil {
		return err
	}
	var answer struct {
		Result *struct {
			IsError bool `json:"isError"`
		} `json:"result"`
	}
	if json.Unmarshal(body, &answer) != nil || answer.Result == nil || answer.Result.IsError {
		return fmt.Errorf("the tool %s answered %.300s", name, body)
	}
	return nil
}

// Feed turns the connection into a reader of the live feed, which has begun when it returns.
func (c *Conn) Feed() (*bufio.Scanner, error) {
	if err := c.conn.SetDeadline(time.Time{}); err != nil {
		return nil, err
	}
	if _, err := c.conn.Write(c.request(http.MethodGet, "/v1/events", "")); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.in, nil) //nolint:bodyclose // it ends with the connection
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.New("the feed answered " + response.Status)
	}
	return bufio.NewScanner(response.Body), nil
}

// Idle keeps a long poll waiting until the connection ends.
func (c *Conn) Idle() error {
	for {
		turn, err := c.Next(60)
		if err != nil {
			return err
		}
		if turn.ID != "" {
			return errors.New("a harness that should be idle got a turn")
		}
	}
}

// Abandon starts a long poll and hangs up on it.
func (c *Conn) Abandon() error {
	defer c.Close()
	_, err := c.conn.Write(c.request(http.MethodPost, "/v1/turns/next", `{"wait_seconds":60}`))
	time.Sleep(20 * time.Millisecond) // nothing tells that the server has begun to wait
	return err
}
