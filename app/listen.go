package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/conclave/conclave/internal/api"
)

type listener struct {
	net.Listener
	server *http.Server
}

func (s *Server) listen(ctx context.Context, setting, address string, handler http.Handler) (net.Addr, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	// Long polls and the feed outlast any general time limit, so each handler bounds its own body.
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	s.listeners = append(s.listeners, listener{api.JoinWrites(server, l.(*net.TCPListener)), server})
	return l.Addr(), nil
}

// LocalURL is where this machine reaches a server that listens on an address.
func LocalURL(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
