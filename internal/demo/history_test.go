package demo_test

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/demo"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func TestTheLinkOpensAFilledConsole(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	go func() {
		out.CloseWithError(demo.Run(ctx, demo.Options{Listen: "127.0.0.1:0", Out: out, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}))
	}()
	defer func() {
		stop()
		if _, err := io.Copy(io.Discard, printed); err != nil {
			t.Error(err)
		}
	}()
	lines := bufio.NewScanner(printed)
	for lines.Scan() && !strings.Contains(lines.Text(), "/auth/link") {
		t.Log(lines.Text())
	}
	simtest.OK(t, lines.Err())
	link := strings.TrimSpace(lines.Text())
	site, _, _ := strings.Cut(link, "/auth")
	jar, _ := cookiejar.New(nil)
	for _, page := range [][]string{
		{link, "Support IPv6 allow lists", "Reviewers disagree", "1 finding confirmed", "atlas is reviewing", "Approved by"},
		{site + "/hunts", "Races, and input", "Rejected", "Merged"},
		{site + "/harnesses", "vendor-c", "Cost per turn", "Failing", "Paused", "Connected"},
	} {
		resp, err := (&http.Client{Jar: jar}).Get(page[0])
		simtest.OK(t, err)
		body, err := io.ReadAll(resp.Body)
		simtest.OK(t, err)
		resp.Body.Close()
		for _, text := range page[1:] {
			if !strings.Contains(string(body), text) {
				t.Errorf("%s lacks %q", page[0], text)
			}
		}
	}
}
