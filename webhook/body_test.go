package webhook

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// stalled gives size bytes, says so, and ends only when released.
type stalled struct {
	size    int
	arrived *sync.WaitGroup
	release <-chan struct{}
}

func (s *stalled) Read(p []byte) (int, error) {
	if s.size == 0 {
		s.arrived.Done()
		<-s.release
		return 0, io.EOF
	}
	n := min(len(p), s.size)
	s.size -= n
	return n, nil
}

func setTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestForgedDeliveriesHoldLittleMemoryAndKeepNobodyOut(t *testing.T) {
	tests := map[string]struct{ senders, size, mostHeld int }{
		"large ones":                  {200, 1 << 20, 32 << 20},
		"more slow ones than buffers": {4 * maxBuffers, 100, 80 << 20},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			setTempDir(t, dir)
			h := Handler(secret, &fakeInbox{})
			before := liveHeap()

			var arrived, answered sync.WaitGroup
			release := make(chan struct{})
			arrived.Add(tt.senders)
			for range tt.senders {
				answered.Go(func() {
					r := signed("pull_request", "")
					r.Body, r.ContentLength = io.NopCloser(&stalled{tt.size, &arrived, release}), maxBody
					if w := serve(h, r); w.Code != http.StatusUnauthorized {
						t.Errorf("a forgery was answered %d", w.Code)
					}
				})
			}
			arrived.Wait()
			// Each request of the test's own making brings a 4 KB reader.
			if held := liveHeap() - before - tt.senders*(6<<10); held > tt.mostHeld {
				t.Errorf("they hold %d MB", held>>20)
			}
			for _, size := range []int{len(opened), 25 << 10, 2 << 20} {
				if w := serve(h, signed("pull_request", padded(size))); w.Code != http.StatusAccepted {
					t.Errorf("a signed delivery of %d bytes was answered %d", size, w.Code)
				}
			}
			close(release)
			answered.Wait()
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("%d files were left behind: %v", len(left), err)
			}
		})
	}
}

func TestWithoutATemporaryDirectory(t *testing.T) {
	setTempDir(t, filepath.Join(t.TempDir(), "absent"))
	h, large := Handler(secret, &fakeInbox{}), padded(2*bufferSize)
	for status, r := range map[int]*http.Request{
		202: signed("pull_request", opened),
		204: signed("star", large),
		401: with(signed("pull_request", large), "X-Hub-Signature-256", "sha256="+strings.Repeat("0", 64)),
		503: signed("pull_request", large),
	} {
		if w := serve(h, r); w.Code != status {
			t.Errorf("answered %d, want %d", w.Code, status)
		}
	}
}
