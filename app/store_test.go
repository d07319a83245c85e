package app_test

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/gittest"
)

func TestGitIgnoresANewDataDirectoryAndNothingElse(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Write(map[string]string{"mine/notes": "x"})
	for _, dir := range []string{app.DefaultDataDir, "mine"} {
		s, err := app.StoreConfig{DataDir: filepath.Join(repo.Dir, dir)}.Open(t.Context(), slog.New(slog.DiscardHandler))
		simtest.OK(t, err)
		simtest.OK(t, s.Close())
	}
	if seen := repo.Git("status", "--porcelain"); seen != "?? mine/" {
		t.Errorf("git sees %q", seen)
	}
}
