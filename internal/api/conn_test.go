package api

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

func TestAnswersOfEverySizeArriveWholeOnOneConnection(t *testing.T) {
	t.Parallel()
	answerOf := func(size int) string { return strings.Repeat(strconv.Itoa(size), size)[:size] }
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		writeWhole(w, r, http.StatusCreated, mediaText, []byte(answerOf(size)))
	}))
	server.Listener = JoinWrites(server.Config, server.Listener.(*net.TCPListener))
	server.Start()
	defer server.Close()

	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	answers := bufio.NewReader(conn)
	for _, size := range []int{splitAbove + 1, 1, splitAbove, 4096, 9000, maxJoined, maxJoined + 1, 5000} {
		_, _ = fmt.Fprintf(conn, "GET /?%d HTTP/1.1\r\nHost: test\r\n\r\n", size) // the read would fail too
		resp, err := http.ReadResponse(answers, nil)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		if _ = resp.Body.Close(); err != nil || resp.StatusCode != http.StatusCreated || string(body) != answerOf(size) {
			t.Errorf("%d bytes came as %s with %d (%v)", size, resp.Status, len(body), err)
		}
	}
}
