package agent

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"github.com/conclave/conclave/thread"
)

// Check refuses options that cannot be honoured.
func (o Options) Check() error {
	for _, name := range o.PassEnv {
		if withheld(name) {
			return fmt.Errorf("%s is never passed to an agent", name)
		}
	}
	if !(o.Prices.Input >= 0 && o.Prices.Output >= 0 && o.TurnUSD >= 0) { // also refuses NaN
		return errors.New("prices and spending limits must be zero or more")
	}
	if o.BaseURL == "" {
		return nil
	}
	if u, err := url.Parse(o.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the base URL must be an http or https address")
	}
	return nil
}

// Cost prices some usage. Cached input counts in full, so that the estimate errs on the high side.
func (p Prices) Cost(u thread.Usage) float64 {
	return (float64(u.InputTokens)*p.Input + float64(u.OutputTokens)*p.Output) / 1e6
}

// complete fills in what the agent did not report.
func (o Options) complete(u thread.Usage) thread.Usage {
	u.Model = thread.Clip(cmp.Or(u.Model, o.Model), thread.MaxTitle)
	u.CostUSD = cmp.Or(u.CostUSD, o.Prices.Cost(u))
	return u
}

// tally adds up a run that used several models, and names it after the one that wrote most.
type tally struct {
	thread.Usage
	most int64
}

func (t *tally) add(model string, input, output int64) {
	if t.Model == "" || output > t.most || output == t.most && model < t.Model {
		t.Model, t.most = model, output
	}
	t.InputTokens += input
	t.OutputTokens += output
}
