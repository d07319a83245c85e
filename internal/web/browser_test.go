package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/conclave/conclave/internal/browsertest"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// signIn goes through GitHub from a page of the console.
func signIn(b *browsertest.Browser, address, login string) {
	b.Visit(address)
	b.Follow("#with-github")
	b.Fill("[name=login]", login)
	b.Follow("button")
}

func TestBrowserFromTheDetailsLinkToAGreenCheckWithoutJavaScript(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, b := r.blocked(r.Repo, "Averages", bug), browsertest.Start(t)
	details := simtest.WaitCheck(t, pull, "failure").DetailsURL
	browsertest.Call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	signIn(b, details, githubsim.Maintainer)
	if b.URL() != details {
		t.Fatalf("signing in led to %s, not %s", b.URL(), details)
	}
	b.WaitText("return sum(prices) / len(prices)")
	b.Fill("#F1 [name=reason]", "A cart is never empty here")
	b.Follow("#F1 button")
	b.WaitText("Approved by ada and bob")
	b.WaitText(githubsim.Maintainer + " dismissed F1")
	simtest.WaitCheck(t, pull, "success")
	if strings.Contains(b.Text(), "Live") {
		t.Error("the page's script ran")
	}
}

func TestBrowserFollowsAThreadButSparesAFormInUse(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, b := r.open(r.Repo, "Averages"), browsertest.Start(t)
	b.Visit(r.URL + pathOf(pull))
	b.Fill("[name=token]", testbed.AdminToken)
	b.Follow("main button")
	b.WaitText("Live")
	b.Eval("window.sameLoad = true")
	r.a.Review(testbed.Object(bug))
	b.WaitText(bug.Title)

	seen := pull.Head()
	b.Click("#override summary")
	b.Fill("#override textarea", "Half a thought")
	simtest.Push(t, pull, "more.go", "package shop\n")
	r.Wait(pull, "")
	b.WaitText("Update waiting")
	if got := b.Eval(`[...new FormData(document.querySelector("#override form")).values()]`); got != seen+",Half a thought" {
		t.Errorf("the form holds %s", got)
	}
	b.Eval(`document.querySelector("#override form").reset()`)
	b.Click("h1")
	b.WaitText("Round 2")
	if b.Eval("window.sameLoad") != "true" {
		t.Error("the page was loaded again")
	}
}

func TestBrowserOpensAndLeavesAFormByKeyboard(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, b := r.blocked(r.Repo, "Averages", bug), browsertest.Start(t)
	signIn(b, r.URL+pathOf(pull), githubsim.Maintainer)
	b.WaitText("Live")
	b.Eval(`document.querySelector("#override summary").focus()`)
	const enter, tab, escape = "\r", "\t", "\x1b"
	for _, step := range [][2]string{{enter + tab, "true,TEXTAREA"}, {escape, "false,SUMMARY"}, {enter + tab + tab + tab, "false,A"}} {
		b.Do(chromedp.KeyEvent(step[0]))
		if got := b.Eval(`[document.querySelector("#override").open, document.activeElement.tagName]`); got != step[1] {
			t.Errorf("after %q, whether the form is open and what has the focus: %s; want %s", step[0], got, step[1])
		}
	}
}

func TestBrowserShowsScriptAsTextAndFitsAPhone(t *testing.T) {
	r := start(t, testbed.Options{})
	const script = `<script>window.ran=1</script><img src=x onerror="window.ran=1">`
	finding := testbed.Bug(script+" in a finding", testbed.CartPath, 6)
	finding.Body = script + " in a body\n\n[link](javascript:window.ran=1) ![picture](" + r.Sim.URL() + "/pixel.png) " + strings.Repeat("long", 100)
	pull, b := r.blocked(r.Repo, script+" in a title", finding), browsertest.Start(t)
	signIn(b, r.URL, reader)
	b.Do(chromedp.EmulateViewport(360, 740))
	for path, texts := range map[string][]string{
		"/": {script + " in a title"}, "/hunts": nil, "/harnesses": nil,
		pathOf(pull): {script + " in a title", script + " in a finding", script + " in a body", "// " + script, "picture"},
	} {
		b.Visit(r.URL + path)
		for _, text := range texts {
			b.WaitText(text)
		}
		got := b.Eval(`[window.ran, document.querySelectorAll("main script, main img, [href^=javascript]").length,
			performance.getEntriesByType("resource").filter((r) => !r.name.startsWith(location.origin)).length,
			document.documentElement.scrollWidth]`)
		if got != ",0,0,360" {
			t.Errorf("%s: scripts run, foreign elements, outside requests and width are %s", path, got)
		}
	}
}

func TestBrowserKeepsAnothersRepositoryOutOfPagesAndTheFeed(t *testing.T) {
	r := start(t, testbed.Options{})
	b := browsertest.Start(t)
	signIn(b, r.URL, reader)
	b.Eval(`(() => {
		const log = document.body.appendChild(document.createElement("pre")), feed = new EventSource("/live");
		feed.onopen = () => log.append("listening");
		feed.onmessage = (event) => log.append(event.data);
	})()`)
	b.WaitText("listening")
	secret := r.blocked(simtest.Repo(t, r.Sim, "acme/vault"), "Secret plans", bug)
	r.open(r.Repo, "Open plans")
	b.WaitText(`"repo":"acme/shop"`) // the feed is in order, so the others would have come by now
	b.WaitText("Open plans")
	for _, path := range []string{"/threads?q=plans", "/threads?repo=acme/vault", "/threads?q=" + secret.URL(), pathOf(secret), "/"} {
		if text := b.Text(); strings.Contains(text, "Secret") || strings.Contains(text, "vault") {
			t.Errorf("%s shows:\n%s", b.URL(), text)
		}
		b.Visit(r.URL + path)
	}
}

func TestBrowserShowsAHuntAsTextAndItsStuckFixAsSuch(t *testing.T) {
	r := start(t, testbed.Options{Policy: "autofix: true"})
	const script = "<script>window.ran=1</script>"
	hunter := r.Join("hunter", thread.Grant{Roles: []thread.Role{thread.RoleHunter, thread.RoleFixer}})
	validator := r.Join("validator", thread.Grant{Roles: []thread.Role{thread.RoleValidator}})
	turn := func(h *testbed.Harness, kind thread.Kind, submission any) {
		_, err := h.Submit(t.Context(), h.Take(kind).ID, submission)
		simtest.OK(t, err)
	}
	_, err := r.Admin.StartHunt(t.Context(), wire.HuntRequest{Repo: "acme/shop", Prompt: script})
	simtest.OK(t, err)
	turn(hunter, thread.KindHunt, thread.HuntSubmission{Findings: []thread.HuntedFinding{
		{Severity: thread.Major, Title: script, Body: script, Evidence: "[see](javascript:window.ran=1)", Path: script},
	}})
	turn(validator, thread.KindValidate, thread.Validation{Real: new(true), Reason: script})
	turn(hunter, thread.KindFix, thread.FixSubmission{Note: script, Files: []thread.FileChange{{Path: "new.txt", Content: new("")}}})
	r.a.Review(testbed.Object(bug))
	r.b.Review(testbed.Object())
	r.Settle() // so that the page is not replaced under the click
	b := browsertest.Start(t)
	signIn(b, r.URL+"/hunts?show=attention", reader)
	b.WaitText("Not merged")
	b.Click(".finding summary")
	b.WaitText(script)
	if got := b.Eval(`[window.ran, document.querySelectorAll("main script, [href^=javascript], main form[method=post]").length]`); got != ",0" {
		t.Errorf("scripts run, and foreign elements or an admin's forms: %s", got)
	}
}
