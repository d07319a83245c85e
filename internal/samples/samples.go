// Package samples gives tests the outside sample data (GitHub's payloads and API description, recorded agent output,
// SARIF), which is not part of this repository. CONCLAVE_SAMPLES names its folder.
package samples

import (
	"os"
	"path/filepath"
	"testing"
)

// Dir is the sample folder, or "" when none is named.
func Dir() string { return os.Getenv("CONCLAVE_SAMPLES") }

// Glob lists the samples that match a slash-separated pattern. Without the sample data the test is skipped, which CI
// counts as a failure.
func Glob(tb testing.TB, pattern string) []string {
	tb.Helper()
	if Dir() == "" {
		tb.Skip("CONCLAVE_SAMPLES is not set")
	}
	paths, err := filepath.Glob(filepath.Join(Dir(), filepath.FromSlash(pattern)))
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no sample matches %s in %s: %v", pattern, Dir(), err)
	}
	return paths
}

// Read returns one sample.
func Read(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(Glob(tb, name)[0])
	if err != nil {
		tb.Fatal(err)
	}
	return data
}
