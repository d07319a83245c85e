package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
)

// server is the flags of a command that calls the API with no token.
type server struct {
	URL string `env:"CONCLAVE_URL" default:"http://127.0.0.1:8080" help:"The server's address."`
	output
}

func (s *server) connectAs(token string) (*client.Client, error) {
	c, err := client.New(s.URL, token)
	if err != nil {
		return nil, fmt.Errorf("check CONCLAVE_URL and CONCLAVE_TOKEN: %w", err)
	}
	return c, nil
}

// remote is the flags of a command that needs a token. The token is no flag, since others can read arguments.
type remote struct {
	server
	TokenFile string `env:"CONCLAVE_TOKEN_FILE" placeholder:"FILE" help:"A file that holds the token, in place of CONCLAVE_TOKEN."`
}

func (r *remote) connect() (*client.Client, error) {
	token := os.Getenv("CONCLAVE_TOKEN")
	if r.TokenFile != "" {
		content, err := os.ReadFile(r.TokenFile)
		if err != nil {
			return nil, fmt.Errorf("read CONCLAVE_TOKEN_FILE: %w", err)
		}
		token = strings.TrimPrefix(string(content), "\uFEFF")
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, errors.New("there is no token; put the admin token, or one from `conclave join`, in CONCLAVE_TOKEN or in the file that CONCLAVE_TOKEN_FILE names")
	}
	return r.connectAs(token)
}

// pull is the argument and flags of a command on one pull request.
type pull struct {
	PRURL string `arg:"" name:"pr-url" help:"The pull request's address."`
	remote
}

// open connects and finds the pull request's thread, as a list shows it: without its long texts.
func (p *pull) open(ctx context.Context) (*client.Client, *wire.Thread, error) {
	c, err := p.connect()
	if err != nil {
		return nil, nil, err
	}
	t, err := findThread(ctx, c, p.PRURL)
	return c, t, err
}

func findThread(ctx context.Context, c *client.Client, prURL string) (*wire.Thread, error) {
	if strings.TrimSpace(prURL) == "" { // no filter would match every thread
		return nil, errors.New("the pull request's address is empty")
	}
	for t, err := range c.Threads(ctx, wire.ThreadQuery{PRURL: prURL}) {
		return t, err
	}
	return nil, fmt.Errorf("there is no thread for %s; check that the App is installed on its repository and that your token's repos cover it; `conclave announce` starts one", prURL)
}
