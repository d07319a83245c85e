package hunt_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/thread"
)

func write(path, mode, content string) thread.FileChange {
	return thread.FileChange{Path: path, Mode: mode, Content: new(base64.StdEncoding.EncodeToString([]byte(content)))}
}

func expectCode(t *testing.T, want thread.Code, files ...thread.FileChange) {
	t.Helper()
	if _, err := hunt.ReadFix(&thread.FixSubmission{Files: files}); thread.CodeOf(err) != want {
		t.Errorf("%.80v: %v; want %q", files, err, want)
	}
}

func TestForbiddenPathsInAnySpelling(t *testing.T) {
	t.Parallel()
	for _, path := range []string{
		".github/workflows/ci.yml", ".GitHub/conclave.yml", "./.github/x", ".//.github/x", ".github", ".github./x", ".git\u200chub/x", "GITHUB~1/x",
		"a/../.github/x", `.github\x`, "CODEOWNERS", "docs/codeowners", "docs/CODEOWNERS/", "CODEOWNERS ", "CODEOWNERS::$DATA",
		".git/config", "vendor/.GIT/hooks/x", "git~1/config", ".git .", "../x", "a/../../x", "a/../b", "/etc/passwd", "C:/x", "a\x00b", "a\nb",
	} {
		expectCode(t, thread.PathForbidden, write(path, "", "x"))
		expectCode(t, thread.PathForbidden, thread.FileChange{Path: path, Delete: true})
	}
	for _, path := range []string{"a.go", "./a.go", ".gitignore", ".github.md", "pages/[...slug].ts", "CODEOWNERS.md", "testdata/.github/x", "é/ü.go"} {
		expectCode(t, "", write(path, "", "x"))
	}
}

func TestLinksStayInTheTree(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"", "/etc/passwd", "../../x", "../.git/config", "../.github", "../CODEOWNERS", "other-link/../x", "../..", `..\..\x`} {
		expectCode(t, thread.PathForbidden, write("dir/link", "120000", target))
	}
	for _, target := range []string{"x", "./x", "../x", "../dir/sub/x"} {
		expectCode(t, "", write("dir/link", "120000", target))
	}
}

func TestMalformedFixes(t *testing.T) {
	t.Parallel()
	expectCode(t, thread.Invalid)
	expectCode(t, thread.Invalid, make([]thread.FileChange, 301)...)
	expectCode(t, thread.Invalid, write("", "", "x"))
	expectCode(t, thread.Invalid, write("a", "160000", "x"))
	expectCode(t, thread.Invalid, thread.FileChange{Path: "a"})
	expectCode(t, thread.Invalid, thread.FileChange{Path: "a", Content: new(""), Delete: true})
	expectCode(t, thread.Invalid, thread.FileChange{Path: "a", Content: new("not base64!")})
	expectCode(t, thread.Invalid, write("a", "", "x"), write("./a", "", "y"))
	expectCode(t, thread.Invalid, write("a", "120000", "b"), write("a/c", "", "y"))
	expectCode(t, thread.SecretBlocked, write("a", "", "token = ghp_"+strings.Repeat("a", 36)))
	expectCode(t, "", thread.FileChange{Path: "a", Delete: true}, write("a/c", "", ""))
}

func TestAFixMustChangeSomething(t *testing.T) {
	t.Parallel()
	hello := hunt.Entry{Mode: "100644", Object: "ce013625030ba8dba906f756967f9e9ca394464a"} // git hash-object of "hello\n"
	for name, row := range map[string]struct {
		file hunt.File
		was  hunt.Entry
		want thread.Code
	}{
		"the same content":    {hunt.File{Content: []byte("hello\n")}, hello, thread.Invalid},
		"deleting nothing":    {hunt.File{Delete: true}, hunt.Entry{}, thread.Invalid},
		"other content":       {hunt.File{Content: []byte("hello")}, hello, ""},
		"only the mode":       {hunt.File{Content: []byte("hello\n"), Mode: "100755"}, hello, ""},
		"a new, empty file":   {hunt.File{}, hunt.Entry{}, ""},
		"a deletion":          {hunt.File{Delete: true}, hello, ""},
		"a file for a folder": {hunt.File{}, hunt.Entry{Mode: "040000"}, thread.PathForbidden},
	} {
		if err := hunt.CheckChange([]hunt.File{row.file}, []hunt.Entry{row.was}); thread.CodeOf(err) != row.want {
			t.Errorf("%s: %v; want %q", name, err, row.want)
		}
	}
}
