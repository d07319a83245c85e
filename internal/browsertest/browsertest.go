// Package browsertest gives a test a real, headless Chromium with an empty profile, found on PATH. Selectors are CSS.
// Whatever fails, or takes over a minute, fails the test.
package browsertest

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
)

const patience = time.Minute

// Browser is one tab. It closes when the test ends.
type Browser struct {
	tb  testing.TB
	ctx context.Context //nolint:containedctx // it is chromedp's handle on the tab
}

// Start starts a browser.
func Start(tb testing.TB) *Browser {
	tb.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it does not start otherwise
	})
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	tb.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(allocator)
	tb.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		tb.Fatalf("start Chromium, which `make setup` installs: %v", err)
	}
	return &Browser{tb: tb, ctx: ctx}
}

func run[T any](b *Browser, what string, action chromedp.Action[T]) T {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.tb.Fatalf("%s: %v", what, err)
	}
	return value
}

// Do runs any of chromedp's steps.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.tb.Helper()
	run(b, "drive the browser", chromedp.Steps(steps...))
}

// Call sends a command of the DevTools protocol.
func Call[P, R any](b *Browser, command cdp.Command[P, R], params P) {
	b.tb.Helper()
	if _, err := chromedp.Call(b.ctx, command, params); err != nil {
		b.tb.Fatalf("send a command to the browser: %v", err)
	}
}

// Visit loads a page.
func (b *Browser) Visit(url string) {
	b.tb.Helper()
	run(b, "visit "+url, chromedp.Navigate(url))
}

// Click clicks on something that stays on the page.
func (b *Browser) Click(selector string) {
	b.tb.Helper()
	run(b, "click "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// Follow clicks on a link or a form's button, and waits for the page that it leads to.
func (b *Browser) Follow(selector string) {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector))); err != nil {
		b.tb.Fatalf("follow %s: %v", selector, err)
	}
}

// Fill replaces the text of a field.
func (b *Browser) Fill(selector, text string) {
	b.tb.Helper()
	run(b, "fill "+selector, chromedp.SetValue(chromedp.CSS(selector), text))
}

// URL is the page's address.
func (b *Browser) URL() string {
	b.tb.Helper()
	return run(b, "read the address", chromedp.Location())
}

// Eval is the value of a JavaScript expression, as a string.
func (b *Browser) Eval(expression string) string {
	b.tb.Helper()
	return run(b, expression, chromedp.Evaluate[string]("String("+expression+")"))
}

const pageText = "String(document.body?.innerText)"

// Text is all that the page shows.
func (b *Browser) Text() string {
	b.tb.Helper()
	return b.Eval(pageText)
}

// WaitText waits, across navigations, until the page shows some text.
func (b *Browser) WaitText(text string) {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	var last string
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if shown, err := chromedp.Run(ctx, chromedp.Evaluate[string](pageText)); err == nil { // it fails between two pages
			if last = shown; strings.Contains(shown, text) {
				return
			}
		}
	}
	b.tb.Fatalf("the page never showed %q; it shows:\n%s", text, last)
}
