package sarif_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/samples"
	"github.com/conclave/conclave/internal/sarif"
)

func places(results []sarif.Result) (lines []string) {
	for _, r := range results {
		lines = append(lines, fmt.Sprintf("%s %s:%d-%d", r.Level, r.Path, r.Line, r.EndLine))
	}
	return lines
}

func each(prefix string, places ...string) (lines []string) {
	for _, place := range places {
		lines = append(lines, prefix+place)
	}
	return lines
}

func TestEverySampleIsRead(t *testing.T) {
	t.Parallel()
	const apex = "warning force-app/main/default/classes/HelloWorld.cls:"
	want := map[string][]string{
		"code-analyzer-eslint-pmd": append(append(each(apex, "7-7", "14-14"), "error jest.config.js:3-3"),
			each(apex, "1-15", "2-6", "4-4", "4-4", "5-5", "5-5", "9-14", "10-10", "12-12", "12-12")...),
		"codeql":        each("note ", "main.js:2-2", "main.js:2-2", "src/promiseUtils.js:2-2"),
		"eslint":        {"warning my pkg/app.js:1-1", "error my pkg/app.js:4-4", "error my pkg/app.js:4-4"},
		"golangci-lint": each("error main.go:", "11-11", "12-12", "8-8"),
		"govulncheck":   {"warning go.mod:1-1", "error go.mod:1-1", "note go.mod:1-1"},
		"inspectcode":   each("warning ", "whatever/€path.cs:5-5", "this/dir/file.cs:6-6"),
		"roslyn":        each("warning ", ":0-0", "Class1.cs:11-11", "Class1.cs:11-11", "Class1.cs:8-8", "Class1.cs:5-5"),
		"ruff":          each("error my pkg/café.py:", "1-1", "2-2"),
		"semgrep":       {"warning govwa/user/session/session.go:27-31", "error go-dvwa/vulnerable/system.go:9-9"},
		"trivy":         each("warning testdata/fixtures/images/alpine-310.tar.gz:", "1-1", "1-1", "1-1", "1-1"),
	}
	for _, file := range samples.Glob(t, "sarif/*.sarif") {
		name := filepath.Base(file)
		results, err := sarif.Read(samples.Read(t, "sarif/"+name), "/src/demo", `c:\Projects\SarifCategoryDemo`)
		if diff := cmp.Diff(want[strings.TrimSuffix(name, ".sarif")], places(results)); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
		for _, r := range results {
			if r.Tool == "" || r.Rule == "" || r.Message == "" {
				t.Errorf("%s: %+v lacks a tool, rule or message", name, r)
			}
		}
	}
}

func logOf(result string) string {
	return `{"version":"2.1.0","runs":[{
		"tool":{"driver":{"name":"t","rules":[
			{"id":"first","defaultConfiguration":{"level":"error"},"messageStrings":{"m":{"text":"{0} is {{not}} {1} or {7}"}}},
			{"id":"muted","defaultConfiguration":{"level":"error"},"shortDescription":{"text":"short"}}]},
			"extensions":[{"rules":[{"id":"extra","defaultConfiguration":{"level":"note"}}]}]},
		"invocations":[{"executionSuccessful":true,"ruleConfigurationOverrides":[{"descriptor":{"index":1},"configuration":{"level":"note"}}]}],
		"originalUriBaseIds":{"ROOT":{"uri":"file:///repo/"},"SRC":{"uri":"src/","uriBaseId":"ROOT"},"AWAY":{"uri":"file:///away/"},"LOOP":{"uriBaseId":"LOOP"}},
		"artifacts":[{"location":{"uri":"listed.go"}}],
		"results":[` + result + `]}]}`
}

var meanings = map[string]string{
	`{}`:                                                           "warning||",
	`{"ruleIndex":0}`:                                              "error|first|",
	`{"ruleIndex":-1,"ruleId":"extra"}`:                            "note|extra|",
	`{"ruleIndex":9,"ruleId":"other"}`:                             "warning|other|",
	`{"ruleId":"muted"}`:                                           "note|muted|short",
	`{"ruleId":"muted","level":"ERROR"}`:                           "error|muted|short",
	`{"ruleId":"first","kind":"review"}`:                           "none|first|",
	`{"suppressions":[]}`:                                          "warning||",
	`{"kind":"pass"}`:                                              "",
	`{"baselineState":"absent"}`:                                   "",
	`{"suppressions":[{"kind":"external"}]}`:                       "",
	`{"suppressions":[{"status":"accepted"}]}`:                     "",
	`{"suppressions":[{"status":"underReview"}]}`:                  "warning||",
	`{"rule":{"index":0,"toolComponent":{"index":0}}}`:             "note|extra|",
	`{"ruleIndex":0,"message":{"id":"m","arguments":["a","{0}"]}}`: "error|first|a is {not} {0} or {7}",
}

func TestAResultTakesWhatItLacksFromItsRule(t *testing.T) {
	t.Parallel()
	for result, want := range meanings {
		results, err := sarif.Read([]byte("\uFEFF" + logOf(result) + "\r\n1 issues:\r\n"))
		got := ""
		for _, r := range results {
			got += fmt.Sprintf("%s|%s|%s", r.Level, r.Rule, r.Message)
		}
		if got != want || err != nil {
			t.Errorf("%s: got %q, %v", result, got, err)
		}
	}
}

var locations = map[string]string{
	`"uri":"./a/b.go"`:                         "a/b.go",
	`"uri":"a%2520b.go"`:                       "a%20b.go",
	`"uri":"100% c#?.go"`:                      "100% c#?.go",
	`"uri":"/repo/a.go"`:                       "a.go",
	`"uri":"FILE://localhost/repo/a.go"`:       "a.go",
	`"uri":"a.go","uriBaseId":"SRC"`:           "src/a.go",
	`"uri":"../a.go","uriBaseId":"SRC"`:        "a.go",
	`"uri":"a.go","uriBaseId":"/repo/sub/"`:    "sub/a.go",
	`"uri":"a.go","uriBaseId":"AWAY"`:          "a.go",
	`"uri":"a.go","uriBaseId":"LOOP"`:          "a.go",
	`"index":0`:                                "listed.go",
	`"index":1`:                                "",
	`"uri":"%2e%2e/a.go"`:                      "",
	`"uri":"file:///repo/../away/a.go"`:        "",
	`"uri":"file:///repository/a.go"`:          "",
	`"uri":"https://example.com/repo/a.go"`:    "",
	`"uri":"../../../a.go","uriBaseId":"ROOT"`: "",
}

func located(location string) string {
	return logOf(`{"locations":[{"physicalLocation":{"artifactLocation":{` + location + `}}}]}`)
}

func TestAPathIsInTheRepositoryOrEmpty(t *testing.T) {
	t.Parallel()
	for location, want := range locations {
		if results, err := sarif.Read([]byte(located(location)), "/repo"); err != nil || results[0].Path != want {
			t.Errorf("%s: got %+v, %v", location, results, err)
		}
	}
}

func TestOnlyAnEmptyListIsClean(t *testing.T) {
	t.Parallel()
	if results, err := sarif.Read([]byte(logOf(""))); len(results) > 0 || err != nil {
		t.Errorf("got %v, %v", results, err)
	}
	for log, want := range map[string]string{
		"":                                "no output",
		"panic: oh no":                    "invalid character",
		logOf("")[:100]:                   "unexpected EOF",
		logOf("") + logOf("{}"):           "more than one log",
		`{"version":"1.0.0","runs":[{}]}`: `"1.0.0"`,
		`{"version":"2.1.0","runs":null}`: "no runs",
		`{"version":"2.1.0","runs":[{}]}`: "run 1 shows that its tool failed",
		`{"version":"2.1.0","runs":[{"results":[]},{"results":null}]}`:                              "run 2",
		`{"version":"2.1.0","runs":[{"results":[],"invocations":[{"executionSuccessful":false}]}]}`: "tool failed",
	} {
		if _, err := sarif.Read([]byte(log)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v", log, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for result := range meanings {
		f.Add([]byte(logOf(result)))
	}
	for location := range locations {
		f.Add([]byte(located(location)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		results, _ := sarif.Read(data, "/repo")
		for _, r := range results {
			if r.Path != "" && !fs.ValidPath(r.Path) || r.Line < 0 || r.EndLine < r.Line || r.Level == "" {
				t.Fatalf("read %+v", r)
			}
		}
	})
}
