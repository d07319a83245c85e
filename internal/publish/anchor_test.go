package publish

import (
	"testing"

	"github.com/conclave/conclave/internal/github"
)

func TestAnchor(t *testing.T) {
	t.Parallel()
	then := github.ChangedFile{Blob: "1", Patch: "@@ -1,3 +1,3 @@ func\n a\n-old\n+b\n }\n@@ -20 +20,3 @@\n x\n+y\n+}\n\\ No newline at end of file"}
	moved := github.ChangedFile{Blob: "2", Patch: "@@ -1,2 +1,5 @@\n+new\n a\n+b\n }\n+a"}
	for _, tc := range []struct {
		name        string
		now         github.ChangedFile
		first, last int
		want        anchor
	}{
		{"an added line", then, 2, 2, anchor{2, 2, true}},
		{"a range with context", then, 20, 22, anchor{20, 22, true}},
		{"between hunks", then, 4, 19, anchor{}},
		{"past the end", then, 23, 23, anchor{}},
		{"across hunks", then, 2, 21, anchor{2, 3, false}},
		{"lines that a push moved", moved, 1, 2, anchor{2, 3, true}},
		{"a line that is now there twice", moved, 1, 1, anchor{}},
		{"a line that was there twice", moved, 22, 22, anchor{}},
		{"a line that is gone", moved, 21, 21, anchor{}},
		{"a file that has left the diff", github.ChangedFile{}, 2, 2, anchor{}},
	} {
		if got, ok := anchorIn(tc.now, then, tc.first, tc.last); got != tc.want || ok != (tc.want != anchor{}) {
			t.Errorf("%s: got %v, %t; want %v", tc.name, got, ok, tc.want)
		}
	}
}
