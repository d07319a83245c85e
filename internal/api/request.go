package api

import (
	"bytes"
	"errors"
	"net/http"
	"os"

	"github.com/conclave/conclave/thread"
)

// trustedLength is as much memory as a Content-Length gets before its bytes have come.
const trustedLength = 64 << 10

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, trustedLength)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge(limit)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, thread.Refuse(requestTimeout, "the body came too slowly; send the request again")
	case err != nil:
		return nil, thread.Invalidf("the body", "stops short; send all of it")
	}
	return body.Bytes(), nil
}

func tooLarge(limit int64) error {
	return thread.Refuse(thread.TooLarge, "the body of this call is at most %d bytes; send less", limit)
}
