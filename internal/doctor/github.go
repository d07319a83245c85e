package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave"
	"github.com/conclave/conclave/internal/github"
)

// maxSkew is well inside the minute by which the App's JWT is backdated.
const maxSkew = 30 * time.Second

// registration checks the App on GitHub, and returns the installations that are in use.
func (e *exam) registration(ctx context.Context) []github.Installation {
	theirs, err := e.github.Clock(ctx)
	if err != nil {
		e.fail("github", err.Error(), "check CONCLAVE_GITHUB_URL, and HTTPS_PROXY if this machine needs one")
		return nil
	}
	if skew := e.Now().Sub(theirs).Abs().Truncate(time.Second); skew > maxSkew {
		e.fail("clock", fmt.Sprintf("this machine's clock is %s from GitHub's", skew), "synchronise it with NTP, or GitHub will refuse the App's key")
	} else {
		e.pass("clock", "within %s of GitHub's", maxSkew)
	}
	info, err := e.github.Info(ctx)
	if err != nil {
		e.fail("key", err.Error(), "check that CONCLAVE_GITHUB_PRIVATE_KEY is a key of the App CONCLAVE_GITHUB_APP_ID; its settings on GitHub can make a new one")
		return nil
	}
	e.pass("key", "GitHub knows it as %s", info.Slug)
	needed, err := conclave.AppManifest()
	if err != nil {
		e.fail("permissions", err.Error(), "rebuild conclave")
		return nil
	}
	if lacks := lacking(needed, info.Permissions); lacks != "" {
		e.fail("permissions", "the App lacks "+lacks, "grant that under Permissions & events in the App's settings on GitHub")
	} else {
		e.pass("permissions", "the App has all that it needs")
	}
	e.webhooks(ctx, info, needed)
	return e.installations(ctx, info, needed)
}

func lacking(needed conclave.Manifest, granted map[string]string) string {
	levels := []string{"read", "write", "admin"}
	var lacks []string
	for _, name := range slices.Sorted(maps.Keys(needed.Permissions)) {
		if level := needed.Permissions[name]; slices.Index(levels, granted[name]) < slices.Index(levels, level) {
			lacks = append(lacks, name+": "+level)
		}
	}
	return strings.Join(lacks, ", ")
}

func (e *exam) installations(ctx context.Context, info github.AppInfo, needed conclave.Manifest) []github.Installation {
	const check = "installations"
	all, err := e.github.Installations(ctx)
	switch {
	case err != nil:
		e.fail(check, err.Error(), "try again")
	case len(all) == 0:
		e.fail(check, "the App is installed nowhere", "install it at "+info.URL+"/installations/new")
	}
	var active []github.Installation
	for _, in := range all {
		if lacks := lacking(needed, in.Permissions); in.Suspended {
			e.warn(check, "it is suspended on "+in.Account, "unsuspend it in that account's settings, under Applications")
			continue
		} else if lacks != "" {
			e.fail(check, in.Account+" has not granted "+lacks, "accept the App's new permissions in that account's settings, under Applications")
		} else {
			e.pass(check, "installed on %s", in.Account)
		}
		active = append(active, in)
	}
	return active
}

func (e *exam) webhooks(ctx context.Context, info github.AppInfo, needed conclave.Manifest) {
	if e.Config.WebhookSecret == "" {
		e.pass("deliveries", "none are needed: without CONCLAVE_GITHUB_WEBHOOK_SECRET the server polls every %s", e.Config.SweepInterval)
		return
	}
	if absent := slices.DeleteFunc(needed.Events, func(event string) bool { return slices.Contains(info.Events, event) }); len(absent) > 0 {
		e.fail("events", "the App does not get "+strings.Join(absent, ", "), "subscribe to them under Permissions & events in the App's settings on GitHub")
	} else {
		e.pass("events", "the App gets all that it needs")
	}
	const check = "deliveries"
	hook, err := e.github.HookURL(ctx)
	if errors.Is(err, github.ErrNotFound) {
		e.fail(check, "the App has no webhook", "turn it on in the App's settings on GitHub, or unset CONCLAVE_GITHUB_WEBHOOK_SECRET to poll")
		return
	}
	if want := e.Config.PublicURL + "/webhook"; err == nil && e.Config.PublicURL != "" && hook != want {
		e.warn(check, "GitHub delivers to "+hook+", not to "+want, "unless a proxy forwards it, change the App's webhook URL or CONCLAVE_PUBLIC_URL")
	}
	recent, unlisted := e.github.RecentDeliveries(ctx)
	if err := errors.Join(err, unlisted); err != nil {
		e.fail(check, err.Error(), "try again")
		return
	}
	e.deliveries(recent, hook)
}

// deliveries goes by the latest, since earlier failures may have been mended.
func (e *exam) deliveries(recent []github.HookDelivery, hook string) {
	const check = "deliveries"
	if len(recent) == 0 {
		e.warn(check, "GitHub has sent none lately", "push to a pull request, and run this again")
		return
	}
	last := recent[0]
	failed := len(slices.DeleteFunc(slices.Clone(recent), func(d github.HookDelivery) bool { return d.StatusCode/100 == 2 }))
	detail := fmt.Sprintf("%d of the last %d failed; the latest, at %s, got %d (%s)", failed, len(recent), last.DeliveredAt.Format(time.RFC3339), last.StatusCode, last.Status)
	switch {
	case failed == 0:
		e.pass(check, "the last %d arrived", len(recent))
	case last.StatusCode/100 == 2:
		e.warn(check, detail, "nothing, if the server was down: the sweep fetches what was missed")
	case last.StatusCode == http.StatusUnauthorized:
		e.fail(check, detail, "make CONCLAVE_GITHUB_WEBHOOK_SECRET the secret in the App's settings on GitHub")
	default:
		e.fail(check, detail, "make "+hook+" reach the server's CONCLAVE_LISTEN, then push to a pull request")
	}
}
