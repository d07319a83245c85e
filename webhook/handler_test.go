package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/samples"
)

const secret = "a secret for tests"

type fakeInbox struct {
	mu   sync.Mutex
	got  []*Delivery
	fail error
}

func (f *fakeInbox) Put(_ context.Context, d *Delivery) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.fail == nil {
		f.got = append(f.got, d)
	}
	return f.fail
}

func sign(key, body string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(body))
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

func signed(event, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-GitHub-Event", event)
	r.Header.Set("X-GitHub-Delivery", "guid-1")
	r.Header.Set("X-Hub-Signature-256", sign(secret, body))
	return r
}

func with(r *http.Request, header, value string) *http.Request {
	r.Header.Set(header, value)
	return r
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

// padded is a pull request event of exactly size bytes.
func padded(size int) string {
	return strings.Repeat(" ", size-len(opened)) + opened
}

func TestAnswers(t *testing.T) {
	t.Parallel()
	const form = "application/x-www-form-urlencoded"
	unsized := func(r *http.Request) *http.Request {
		r.ContentLength = -1
		return r
	}
	tests := map[string]struct {
		request *http.Request
		status  int
		code    string
	}{
		"JSON":                     {signed("pull_request", opened), 202, ""},
		"a form":                   {with(signed("pull_request", "a=b&payload="+url.QueryEscape(opened)), "Content-Type", "Application/X-WWW-Form-Urlencoded; charset=utf-8"), 202, ""},
		"one byte under a buffer":  {signed("pull_request", padded(bufferSize-1)), 202, ""},
		"exactly a buffer":         {signed("pull_request", padded(bufferSize)), 202, ""},
		"one byte over a buffer":   {signed("pull_request", padded(bufferSize+1)), 202, ""},
		"exactly the limit":        {signed("pull_request", padded(maxBody)), 202, ""},
		"a ping":                   {signed("ping", `{"zen":"…"}`), 204, ""},
		"no signature":             {with(signed("pull_request", opened), "X-Hub-Signature-256", ""), 401, "unauthenticated"},
		"another secret":           {with(signed("pull_request", opened), "X-Hub-Signature-256", sign("other", opened)), 401, "unauthenticated"},
		"half a signature":         {with(signed("pull_request", opened), "X-Hub-Signature-256", sign(secret, opened)[:39]), 401, "unauthenticated"},
		"a forged ping":            {with(signed("ping", "{}"), "X-Hub-Signature-256", sign("other", "{}")), 401, "unauthenticated"},
		"forged nonsense":          {with(signed("pull_request", "{"), "X-Hub-Signature-256", sign("other", "{")), 401, "unauthenticated"},
		"no event":                 {signed("", opened), 400, "invalid"},
		"no GUID":                  {with(signed("pull_request", opened), "X-GitHub-Delivery", ""), 400, "invalid"},
		"an empty body":            {signed("pull_request", ""), 400, "invalid"},
		"truncated JSON":           {signed("pull_request", opened[:len(opened)-1]), 400, "invalid"},
		"text after the JSON":      {signed("pull_request", opened+"x"), 400, "invalid"},
		"a wrong type":             {signed("pull_request", `{"action":7}`), 400, "invalid"},
		"no head":                  {signed("pull_request", event("opened", `"pull_request":{"number":7}`)), 400, "invalid"},
		"no repository":            {signed("repository", `{"action":"deleted","installation":{"id":1}}`), 400, "invalid"},
		"deep arrays":              {signed("pull_request", `{"x":`+strings.Repeat("[", 8<<20)), 400, "invalid"},
		"deep objects":             {signed("pull_request", strings.Repeat(`{"x":`, 2<<20)+"1"+strings.Repeat("}", 2<<20)), 400, "invalid"},
		"a form without a payload": {with(signed("pull_request", opened), "Content-Type", form), 400, "invalid"},
		"a badly escaped form":     {with(signed("pull_request", "payload=%zz"), "Content-Type", form), 400, "invalid"},
		"too large":                {signed("pull_request", padded(maxBody+1)), 413, "too_large"},
		"too large, and chunked":   {unsized(signed("pull_request", padded(maxBody+1))), 413, "too_large"},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			inbox := &fakeInbox{}
			w := serve(Handler(secret, inbox), tt.request)
			if w.Code != tt.status || (len(inbox.got) == 1) != (tt.status == 202) {
				t.Fatalf("answered %d %s and stored %d, want %d", w.Code, w.Body, len(inbox.got), tt.status)
			}
			if tt.code != "" {
				wantProblem(t, w, tt.code)
			}
		})
	}
}

func wantProblem(t *testing.T, w *httptest.ResponseRecorder, code string) {
	t.Helper()
	var problem struct{ Code, Detail string }
	err := json.Unmarshal(w.Body.Bytes(), &problem)
	if err != nil || problem.Code != code || problem.Detail == "" || w.Header().Get("Content-Type") != "application/problem+json" {
		t.Errorf("got %v %s, want the problem %s", w.Header(), w.Body, code)
	}
}

func TestAnEmptySecretAcceptsNothing(t *testing.T) {
	t.Parallel()
	r := with(signed("pull_request", opened), "X-Hub-Signature-256", sign("", opened))
	if w := serve(Handler("", &fakeInbox{}), r); w.Code != 401 {
		t.Errorf("answered %d", w.Code)
	}
}

func TestAFailedPutIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	w := serve(Handler(secret, &fakeInbox{fail: errors.New("redis at 10.1.2.3 is down")}), signed("pull_request", opened))
	if w.Code != 503 || w.Header().Get("Retry-After") == "" || strings.Contains(w.Body.String(), "redis") {
		t.Errorf("answered %d %v %s", w.Code, w.Header(), w.Body)
	}
	wantProblem(t, w, "unavailable")
}

func TestADeliveryOutlivesItsBuffer(t *testing.T) {
	t.Parallel()
	inbox := &fakeInbox{}
	h := Handler(secret, inbox)
	serve(h, signed("pull_request", opened))
	before, _ := json.Marshal(inbox.got[0])
	for range 20 {
		serve(h, signed("pull_request", strings.ReplaceAll(opened, "Fix", "Zap")))
		serve(h, signed("pull_request", strings.Repeat(" ", 100)+opened))
	}
	if after, _ := json.Marshal(inbox.got[0]); string(after) != string(before) {
		t.Errorf("%s became %s", before, after)
	}
}

func TestEverySampleIsStoredOrIgnored(t *testing.T) {
	t.Parallel()
	stored := map[string]bool{}
	for _, path := range samples.Glob(t, "webhooks/*/*.json") {
		body, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		event := filepath.Base(filepath.Dir(path))
		// A third of the samples name no installation; with one they reach the rest of the code.
		for _, text := range []string{string(body), `{"installation":{"id":1},` + string(body[1:])} {
			inbox := &fakeInbox{}
			if w := serve(Handler(secret, inbox), signed(event, text)); w.Code != 202 && w.Code != 204 {
				t.Errorf("%s: %d %s", path, w.Code, w.Body)
			}
			for _, d := range inbox.got {
				stored[event] = true
				var back *Delivery
				encoded, _ := json.Marshal(d)
				if err := json.Unmarshal(encoded, &back); err != nil || !cmp.Equal(d, back, emptyIsNil) {
					t.Errorf("%s does not survive JSON: %v %s", path, err, cmp.Diff(d, back))
				}
			}
		}
	}
	for _, event := range []string{EventPullRequest, EventReview, EventCheckRun, EventMergeGroup, EventInstallation, EventRepository} {
		if !stored[event] {
			t.Errorf("no %s sample was stored", event)
		}
	}
}

type discard struct{}

func (discard) Put(context.Context, *Delivery) error { return nil }

func BenchmarkIntake(b *testing.B) {
	var compact strings.Builder
	if err := json.NewEncoder(&compact).Encode(json.RawMessage(samples.Read(b, "webhooks/pull_request/opened.json"))); err != nil {
		b.Fatal(err)
	}
	body := compact.String()
	b.Run("handler", func(b *testing.B) {
		h, r, w, reader := Handler(secret, discard{}), signed("pull_request", body), httptest.NewRecorder(), strings.NewReader("")
		r.Body = io.NopCloser(reader)
		b.ReportAllocs()
		for b.Loop() {
			reader.Reset(body)
			h.ServeHTTP(w, r)
		}
		if w.Code != 202 {
			b.Fatal(w.Code)
		}
	})
	b.Run("signature alone", func(b *testing.B) {
		mac, raw := hmac.New(sha256.New, []byte(secret)), []byte(body)
		for b.Loop() {
			mac.Reset()
			mac.Write(raw)
			mac.Sum(nil)
		}
	})
}
