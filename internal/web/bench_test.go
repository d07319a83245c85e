package web_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

// BenchmarkPages loads each page from a small store and a large one, which should take the same time.
func BenchmarkPages(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			bed := testbed.Start(b, testbed.Options{})
			first, second := bed.Reviewer("ada"), bed.Reviewer("bob")
			blocked := bed.Open()
			first.Review(testbed.Object(bug))
			second.Review(testbed.Object())
			approved := bed.Open()
			first.Review(testbed.Approve())
			second.Review(testbed.Approve())
			multiply(b, bed.Store, size, blocked, approved, bed.Open())

			jar, _ := cookiejar.New(nil)
			browser := &http.Client{Jar: jar}
			_, err := browser.PostForm(bed.URL+"/auth/token", url.Values{"token": {testbed.AdminToken}})
			simtest.OK(b, err)
			for _, page := range [][2]string{
				{"overview", "/"}, {"state", "/threads?state=open"}, {"search", "/threads?q=absent"}, {"thread", pathOf(blocked)},
				{"hunts", "/hunts"}, {"harnesses", "/harnesses"},
			} {
				b.Run(page[0], func(b *testing.B) {
					for b.Loop() {
						resp, err := browser.Get(bed.URL + page[1])
						if err != nil || resp.StatusCode != http.StatusOK {
							b.Fatal(resp, err)
						}
						_, _ = io.Copy(io.Discard, resp.Body)
						resp.Body.Close()
					}
				})
			}
		})
	}
}

// multiply copies some threads, and their places in the lists, under new numbers.
func multiply(b *testing.B, s store.Store, size int, pulls ...*githubsim.Pull) {
	type record struct {
		Thread thread.Thread `json:"thread"`
		Reason string        `json:"reason"`
	}
	c := &store.Commit{}
	for number := len(pulls) + 1; number <= size; number++ {
		id := testbed.ThreadID(pulls[number%len(pulls)])
		doc, err := journal.Load[record](b.Context(), s, reviews.Key(id))
		simtest.OK(b, err)
		t := &doc.Value.Thread
		t.Pull.Number = number
		simtest.OK(b, c.Save(reviews.Key(t.ID()), doc))
		for _, e := range doc.Indexed {
			if strings.HasPrefix(e.Index, "threads/") {
				c.Add(store.Entry{Index: e.Index, Member: strings.TrimSuffix(e.Member, id) + t.ID()})
			}
		}
		if number%5000 == 0 || number == size {
			simtest.OK(b, s.Commit(b.Context(), c))
			c = &store.Commit{}
		}
	}
}
