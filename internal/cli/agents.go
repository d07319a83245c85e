package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/agent/builtin"
)

// agentFlags are what run and review share.
type agentFlags struct {
	Model    string   `placeholder:"NAME" help:"The model, in place of the agent's default."`
	BaseURL  string   `placeholder:"URL" help:"The model's API, for a local model or a gateway."`
	PassEnv  []string `placeholder:"NAME" help:"Environment variables to pass to the agent, beyond the few that it always gets."`
	PriceIn  float64  `placeholder:"USD" help:"The price of a million input tokens, for an agent that reports no cost."`
	PriceOut float64  `placeholder:"USD" help:"The price of a million output tokens."`
	TurnUSD  float64  `name:"turn-usd" placeholder:"USD" help:"The most that one run of the agent may spend."`
	CacheDir string   `env:"CONCLAVE_CACHE_DIR" placeholder:"DIR" help:"Where mirrors and checkouts go; conclave in your cache folder unless given."`
}

func (f *agentFlags) options() agent.Options {
	return agent.Options{
		Model: f.Model, BaseURL: f.BaseURL, PassEnv: f.PassEnv, TurnUSD: f.TurnUSD,
		Prices: agent.Prices{Input: f.PriceIn, Output: f.PriceOut},
	}
}

// prepare checks what every agent needs, and returns the cache's absolute path.
func (f *agentFlags) prepare() (string, error) {
	if err := f.options().Check(); err != nil {
		return "", err
	}
	// A reader of the output that goes away must not end the process while it holds turns and agents.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if _, err := exec.LookPath("git"); err != nil {
		return "", errors.New("git is not on the PATH; install version 2.32 or later")
	}
	if f.CacheDir != "" {
		return filepath.Abs(f.CacheDir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache folder; name one with --cache-dir: %w", err)
	}
	return filepath.Abs(filepath.Join(dir, "conclave"))
}

// builtin makes the agent that NAME or NAME:MODEL stands for.
func (f *agentFlags) builtin(spec string) (name string, a agent.Agent, err error) {
	options := f.options()
	name, model, _ := strings.Cut(spec, ":")
	if name = strings.ToLower(name); model != "" {
		options.Model = model
	}
	a, err = builtin.New(name, options)
	return name, a, err
}
