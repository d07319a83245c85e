package github

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	"github.com/goccy/go-json"
)

type request struct {
	method, path string
	body         any
	accept, etag string
	// query marks a POST that changes nothing.
	query bool
}

type answer struct {
	header    http.Header
	unchanged bool
}

var answerBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// do makes one call and passes a successful answer's body to read, which must not keep it.
func (c *client) do(ctx context.Context, r request, read func([]byte) error) (answer, error) {
	ans, err := c.send(ctx, r, read)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if err != nil {
		return answer{}, callError{fmt.Errorf("%s %s: %w", r.method, r.path, err)}
	}
	return ans, nil
}

func (c *client) send(ctx context.Context, r request, read func([]byte) error) (answer, error) {
	req, err := c.app.requests.NewRequest(r.method, r.path, r.body)
	if err = cmp.Or(err, ctx.Err(), c.limits.check(ctx)); err != nil {
		return answer{}, unsentError{err}
	}
	if err := c.checkGrant(ctx, r); err != nil {
		return answer{}, unsentError{err}
	}
	if r.accept != "" {
		req.Header.Set("Accept", r.accept)
	}
	if r.etag != "" {
		req.Header.Set("If-None-Match", r.etag)
	}
	if c.app.writeGap > 0 && r.method != http.MethodGet && !r.query {
		if err := c.limits.pace(ctx); err != nil {
			return answer{}, err
		}
		defer c.limits.wrote()
	}

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resp, err := c.http.Do(req.WithContext(ctx))
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	ans := answer{header: resp.Header, unchanged: r.etag != "" && resp.StatusCode == http.StatusNotModified}
	if !ans.unchanged && resp.StatusCode/100 != 2 {
		err := c.failure(ctx, resp)
		c.noteRefusal(r, err)
		return answer{}, err
	}
	c.limits.passed()
	if ans.unchanged {
		return ans, nil
	}
	return ans, readBody(resp.Body, read)
}

func readBody(body io.Reader, read func([]byte) error) error {
	buf := answerBuffers.Get().(*bytes.Buffer)
	defer answerBuffers.Put(buf)
	buf.Reset()
	n, err := buf.ReadFrom(io.LimitReader(body, maxAnswer+1))
	switch {
	case err != nil:
		return fmt.Errorf("reading the answer: %w", err)
	case n > maxAnswer:
		return fmt.Errorf("the answer is %w: over %d MB", ErrTooLarge, maxAnswer>>20)
	case read == nil:
		return nil
	}
	return read(buf.Bytes())
}

// into decodes an answer into out.
func into(out any) func([]byte) error {
	return func(body []byte) error {
		if err := json.Unmarshal(body, out); err != nil {
			return fmt.Errorf("decoding the answer: %w", err)
		}
		return nil
	}
}
