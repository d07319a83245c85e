package cli_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

func TestExportImportAndPrune(t *testing.T) {
	t.Parallel()
	b, dir := testbed.Start(t, testbed.Options{}), t.TempDir()
	b.Sim.Freeze(time.Date(2020, 6, 1, 0, 0, 0, 0, time.UTC))
	pull := b.Open()
	simtest.OK(t, pull.Close())
	b.Wait(pull, "closed/closed")
	b.Settle()
	admin, file := signIn(t, b, testbed.AdminToken), filepath.Join(dir, "backup.gz")
	narrow := signIn(t, b, b.Join("narrow", thread.Grant{Roles: []thread.Role{thread.RoleAdmin}, Repos: []string{"acme/*"}}).Token)

	narrow.start("export", file).expect(2, "forbidden")
	admin.start("export", dir).expect(2, "not a regular file")
	admin.start("export", file).expect(0, "verified")
	whole, err := os.ReadFile(file)
	simtest.OK(t, err)
	cutShort := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(whole[:len(whole)/2]) }))
	defer cutShort.Close()
	user{t, slices.Concat(admin.flags, []string{"--url", cutShort.URL})}.start("export", file).expect(2, "no backup was written", "cut short")
	files, _ := os.ReadDir(dir)
	info, _ := os.Stat(file)
	if kept, _ := os.ReadFile(file); len(files) != 1 || !bytes.Equal(kept, whole) || info.Mode().Perm() != 0o600 {
		t.Errorf("after a failed export there are %v, and the backup has %d of %d bytes and mode %s", files, len(kept), len(whole), info.Mode())
	}

	operator := user{t, []string{"--data-dir", t.TempDir()}}
	operator.start("import", "upkeep_test.go").expect(2, "not a conclave export")
	operator.start("import", file).expect(0, "Loaded")
	operator.start("import", file).expect(2, "not empty")
	user{t: t}.start("import", file, "--data-dir", b.Settings().DataDir).expect(2, "in use by another conclave process")

	narrow.start("prune", "--before", "2021-01-01", "--yes").expect(2, "forbidden")
	admin.start("prune", "--before", "last year").expect(2, "such as 2026-01-31")
	admin.start("prune", "--before", "2999-01-01", "--yes").expect(2, "future")
	admin.start("prune", "--before", "2020-06-01", "--yes").expect(0, "No thread")
	admin.start("prune", "--before", "2021-01-01").expect(0, "acme/shop", "would remove 1 thread", "--yes")
	admin.start("prune", "--before", "2021-01-01", "--yes").expect(0, "Removed 1 thread")
	admin.start("show", pull.URL()).expect(2, "there is no thread")
	admin.start("audit", "verify").expect(0, "intact")
}
