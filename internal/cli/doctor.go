package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/doctor"
)

type doctorCmd struct {
	app.Settings
	URL string `env:"CONCLAVE_URL" help:"Where the server runs; from the listen address unless set."`
	output
}

func (cmd *doctorCmd) Run(ctx context.Context, out *console) error {
	var results []doctor.Result
	cfg, err := cmd.Load(os.Getenv)
	if err != nil {
		for problem := range strings.Lines(err.Error()) {
			results = append(results, doctor.Result{Check: "settings", Level: doctor.Failure, Detail: strings.TrimSpace(problem)})
		}
	} else if results, err = doctor.Examine(ctx, doctor.Patient{
		Config: cfg, URL: strings.TrimRight(cmp.Or(cmd.URL, app.LocalURL(cfg.Listen)), "/"),
		Token: cmp.Or(cfg.AdminToken, strings.TrimSpace(os.Getenv("CONCLAVE_TOKEN"))), Now: time.Now,
	}); err != nil {
		return err
	}
	marks := map[doctor.Level]styled{doctor.OK: green("✓"), doctor.Warning: yellow("!"), doctor.Failure: red("✗")}
	healthy := !slices.ContainsFunc(results, func(r doctor.Result) bool { return r.Level == doctor.Failure })
	return answer(healthy, cmd.print(out, results, func() {
		for _, r := range results {
			out.line("%s %-13s %s", marks[r.Level], r.Check, r.Detail)
			if r.Remedy != "" {
				out.line("%16s→ %s", "", r.Remedy)
			}
		}
	}))
}
