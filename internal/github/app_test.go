package github

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func armour(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func TestKeysAsPeoplePasteThem(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		armour("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(testKey())),
		armour("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(testKey()))),
	} {
		encoded := base64.StdEncoding.EncodeToString([]byte(text))
		for name, pasted := range map[string]string{
			"as downloaded":   text,
			"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"quoted, escaped": `"` + strings.ReplaceAll(text, "\n", `\n`) + `"`,
			"escaped CRLF":    strings.ReplaceAll(text, "\n", `\r\n`),
			"on one line":     strings.ReplaceAll(text, "\n", " "),
			"indented":        strings.ReplaceAll(text, "\n", "\n    "),
			"base64":          encoded,
			"wrapped base64":  encoded[:76] + "\n" + encoded[76:] + "\n",
		} {
			if key, err := ParsePrivateKey([]byte(pasted)); err != nil || !key.Equal(testKey()) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestBadKeysAreExplained(t *testing.T) {
	t.Parallel()
	der := x509.MarshalPKCS1PrivateKey(testKey())
	edwards := must(x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))
	for cause, text := range map[string]string{
		"empty":       " \n",
		"neither PEM": "/etc/conclave/key.pem",
		"cut short":   armour("RSA PRIVATE KEY", der)[:500],
		"damaged":     armour("RSA PRIVATE KEY", der[:500]),
		"encrypted":   armour("ENCRYPTED PRIVATE KEY", der),
		"PUBLIC KEY":  armour("PUBLIC KEY", der),
		"not an RSA":  armour("PRIVATE KEY", edwards),
	} {
		if _, err := ParsePrivateKey([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestURLs(t *testing.T) {
	t.Parallel()
	const dotCom = "https://github.com https://api.github.com/ https://api.github.com/graphql"
	const server = "https://git.example https://git.example/api/v3/ https://git.example/api/graphql"
	for raw, want := range map[string]string{
		"":                           dotCom,
		"https://GitHub.com/":        dotCom,
		"https://api.github.com":     dotCom,
		"https://git.example:443":    server,
		"https://git.example/api/v3": server,
		"http://[::1]:8":             "http://[::1]:8 http://[::1]:8/api/v3/ http://[::1]:8/api/graphql",
		"http://git.example":         "refused",
		"http://127.0.0.1.example":   "refused",
		"https://git.example/acme":   "refused",
		"https://me:pw@git.example":  "refused",
		"github.com":                 "refused",
	} {
		got := "refused"
		if app, err := New(Config{URL: raw, AppID: 1, PrivateKey: testKey()}); err == nil {
			got = app.WebURL() + " " + app.hosts.rest.String() + " " + app.hosts.graphQL
			same(t, app.writeGap == time.Second, want == dotCom)
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", raw, got, want)
		}
	}
}

func TestTheAppAndItsInstallations(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, nil), t.Context()
	id := w.people.InstallationID()
	info := must(w.app.Info(ctx))
	if info.Slug != w.sim.App().Slug || info.Permissions["checks"] != "write" || len(info.Events) == 0 || info.ServerTime.IsZero() {
		t.Errorf("got %+v", info)
	}
	same(t, must(w.repo.BotLogin(ctx)), w.sim.App().Login())
	found := must(w.app.InstallationFor(ctx, "ACME/shop"))
	same(t, []any{found.ID, found.Account, found.Suspended}, []any{id, "acme", false})
	same(t, must(w.app.Installations(ctx)), []Installation{found})
	wantErr(t, errOf(w.app.InstallationFor(ctx, "other/shop")), ErrNotFound)
	same(t, must(w.app.Repositories(ctx, id)), []RepoInfo{{ID: w.people.ID(), FullName: "acme/shop", DefaultBranch: "main", Private: true}})

	simtest.OK(t, w.sim.Suspend(id))
	wantErr(t, errOf(w.repo.Info(ctx)), ErrSuspended)
	same(t, must(w.app.Installations(ctx))[0].Suspended, true)
	simtest.OK(t, w.sim.Unsuspend(id))
	must(w.repo.Info(ctx))

	simtest.OK(t, w.sim.Uninstall(id))
	_, err := w.repo.File(ctx, "README.md", "", 100)
	wantErr(t, err, ErrUninstalled)
	same(t, []bool{Refused(err), statusOf(err) == 404}, []bool{true, false})
}

func TestAClockThatIsOff(t *testing.T) {
	t.Parallel()
	for _, off := range []time.Duration{-50 * time.Second, 4 * time.Minute} {
		sim := simtest.StartWith(t, githubsim.Options{Now: func() time.Time { return time.Now().Add(off) }})
		app := newApp(t, Config{URL: sim.URL(), AppID: sim.App().ID, PrivateKey: sim.App().Key})
		simtest.OK(t, errOf(app.Info(t.Context())))
	}
}
