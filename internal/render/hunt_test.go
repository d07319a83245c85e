package render_test

import (
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/thread"
)

func TestATitleChangesOnlyWhereItWouldAct(t *testing.T) {
	t.Parallel()
	for title, want := range map[string]string{
		"`a[i] < *p` fails for ann@example.com in C#": "`a[i] < *p` fails for ann@example.com in C#",
		"Fixes #1, acme/shop#2 and gh-3":              "Fixes #|1, acme/shop#|2 and gh-|3",
		"closes https://github.com/a/b/issues/4":      "closes https://github.com/a/b/issues/|4",
		"@ann, (@acme/team) [skip ci] ***NO_CI***":    "@|ann, (@|acme/team) [|skip ci] ***|NO_CI***",
		"Two\nlines \x1bhere":                         "Two lines here",
	} {
		got := render.Title(title)
		if strings.ReplaceAll(got, "\u200b", "|") != want || hunt.TitleKey(got) != hunt.TitleKey(title) {
			t.Errorf("%q became %q; want %q, and a duplicate of itself", title, got, want)
		}
	}
}

func TestTheLongestIssueFitsGitHubAndNotifiesNobody(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("@ann #1 ", thread.MaxBody/8)
	f := &hunt.Finding{Grounds: long, Report: thread.HuntedFinding{Body: long, Evidence: long, Path: strings.Repeat("@a) ", thread.MaxPath/4)}}
	body := render.Issue(&hunt.Hunt{}, f, "https://github.com/acme/shop")
	if len(body) > 60_000 || strings.Contains(body, "@ann") || strings.Contains(body, "#1") || !strings.Contains(body, "/%40a%29%20") {
		t.Errorf("%d bytes: %.3000s", len(body), body)
	}
}
