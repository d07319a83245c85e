package api

import (
	"context"
	"net"
	"net/http"
)

// net/http sends an answer of over 4 KB, as every turn is, in two writes. The second costs as much as making the prompt.
const (
	splitAbove = 3 << 10 // leaves room for the headers
	maxJoined  = 64 << 10
)

type connKey struct{}

// JoinWrites lets the API send a short answer in one write, on the connections that server accepts from the listener
// that is returned.
func JoinWrites(server *http.Server, l *net.TCPListener) net.Listener {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	return joiningListener{l}
}

type joiningListener struct{ *net.TCPListener }

func (l joiningListener) Accept() (net.Conn, error) {
	c, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &joiningConn{TCPConn: c}, nil
}

// joiningConn is written to only by the goroutine that serves its requests.
type joiningConn struct {
	*net.TCPConn
	held []byte // nil unless writes are being joined
}

func (c *joiningConn) Write(p []byte) (int, error) {
	if c.held == nil {
		return c.TCPConn.Write(p)
	}
	c.held = append(c.held, p...)
	return len(p), nil
}

// writeWhole is write for the answer to r.
func writeWhole(w http.ResponseWriter, r *http.Request, status int, media string, body []byte) {
	c, joins := r.Context().Value(connKey{}).(*joiningConn)
	if !joins || len(body) <= splitAbove || len(body) > maxJoined {
		write(w, status, media, body)
		return
	}
	c.held = make([]byte, 0, len(body)+512)
	write(w, status, media, body)
	_ = http.NewResponseController(w).Flush() // into held, which cannot fail
	whole := c.held
	c.held = nil
	if _, err := c.Write(whole); err != nil {
		_ = c.Close() // the server takes it for sent, and would go on to the next answer
	}
}
