package sdk

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/conclave/conclave/internal/agent"
)

const (
	requestTimeout = 15 * time.Minute
	maxResponse    = 16 << 20
	// maxWait is the longest Retry-After that is waited out inside a turn. A longer one pauses the harness instead.
	maxWait = time.Minute
)

// endpoint reads a vendor's variables. A server of the operator's own needs no key.
func endpoint(name, prefix string, o agent.Options) (baseURL, key string, err error) {
	baseURL, key = cmp.Or(o.BaseURL, os.Getenv(prefix+"_BASE_URL")), os.Getenv(prefix+"_API_KEY")
	if key == "" && baseURL == "" {
		return "", "", fmt.Errorf("%w: %s needs %s_API_KEY, or the base URL of a local model", agent.ErrSetup, name, prefix)
	}
	return baseURL, cmp.Or(key, "none"), nil
}

// bounded is middleware that limits a response's size, and tells the SDK not to sit out a long pause.
func bounded(request *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	response, err := next(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
		if retryAfter(response) > maxWait {
			response.Header.Set("X-Should-Retry", "false")
		}
	}
	return response, err
}

func retryAfter(response *http.Response) time.Duration {
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31) // 0 if absent
	return min(time.Duration(seconds)*time.Second, 24*time.Hour)
}
