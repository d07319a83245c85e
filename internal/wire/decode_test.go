package wire

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/thread"
)

func TestDecodeReadsOrdinaryBodies(t *testing.T) {
	approval := thread.Submission{Verdict: thread.Approve}
	for body, want := range map[string]thread.Submission{
		`{"verdict":"approve"}`:                                        approval,
		"\ufeff{\r\n\"verdict\": \"approve\"\r\n}\r\n":                 approval,
		`{"verdict":"approve","findings":null,"usage":null}`:           approval,
		`{"note":"\\\"note\":{\\","findings":[{"line":1},{"line":2}]}`: {Note: `\"note":{\`, Findings: []thread.SubmittedFinding{{Line: 1}, {Line: 2}}},
		"": {}, " \n": {}, "null": {},
	} {
		var got thread.Submission
		if err := Decode([]byte(body), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q is %+v, %v", body, got, err)
		}
	}
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	for body, want := range map[string]string{
		`{"verdict":"approve","finding":[{}]}`:                 `"finding" is not a field`,
		`{"findings":[{"file":"a.go"}]}`:                       `"file" is not a field`,
		`{"ghp_` + strings.Repeat("a", 36) + `":1}`:            `"[redacted]" is not a field`,
		`{"` + strings.Repeat("a", 1000) + `":1}`:              "aaa… is not a field",
		`{"findings":[{}],"findings":[]}`:                      `"findings" is given twice`,
		`{"findings":[{}],"note":"}","FINDINGſ":null}`:         `"FINDINGſ" is given twice`,
		`{"findings":[{}],"\u0066indings":[]}`:                 `"findings" is given twice`,
		`{"findings":[{"severity":"major","Severity":"nit"}]}`: `"Severity" is given twice`,
		`{"verdict":true}`:                                     "verdict must be a string",
		`{"findings":{}}`:                                      "findings must be a list",
		`{"findings":["x"]}`:                                   "findings must be an object",
		`{"findings":[{"line":"3"}]}`:                          "findings.line must be a whole number",
		`{"findings":[{"line":1e30}]}`:                         "findings.line must be a whole number",
		`{"usage":{"cost_usd":"free"}}`:                        "usage.cost_usd must be a number",
		`[]`:                                                   "the body must be an object",
		`{"verdict":"approve"} {"findings":[]}`:                "text after its JSON object",
		`{"verdict":"appro`:                                    "stops short",
		"```json\n{}\n```":                                     "not valid JSON",
		`{"findings":` + strings.Repeat("[", 100_000):          "not valid JSON",
	} {
		err := Decode([]byte(body), &thread.Submission{})
		if thread.CodeOf(err) != thread.Invalid || !strings.Contains(strings.ReplaceAll(err.Error(), ".0", ""), want) { // Go 1.27 names the index too
			t.Errorf("%.50q: got %v, want %q", body, err, want)
		}
	}
}

func TestSubmissionSchemaDescribesWhatDecodeTakes(t *testing.T) {
	for _, kind := range thread.Kinds {
		if !json.Valid(SubmissionSchema(kind)) {
			t.Errorf("%s has no schema", kind)
		}
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(SubmissionSchema(thread.KindReview), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for body, valid := range map[string]bool{
		`{"stance":"deny","verdict":"approve"}`: true,
		`{"stance":"deny","verdict":"approve","findings":[{"severity":"nit","title":"x"}],"votes":[{"finding":"F1","vote":"confirm"}]}`: true,
		`{"verdict":"approve"}`:                                            false,
		`{"stance":"deny","verdict":"lgtm"}`:                               false,
		`{"stance":"deny","verdict":"approve","finding":[]}`:               false,
		`{"stance":"deny","verdict":"approve","findings":[{"title":"x"}]}`: false,
	} {
		var instance any
		if err := json.Unmarshal([]byte(body), &instance); err != nil {
			t.Fatal(err)
		}
		var s thread.Submission
		taken := Decode([]byte(body), &s) == nil && s.Normalize() == nil
		if err := resolved.Validate(instance); (err == nil) != valid || taken != valid {
			t.Errorf("%s: valid is %t, but taken is %t and the schema says %v", body, valid, taken, err)
		}
	}
}

func TestPageSize(t *testing.T) {
	for limit, want := range map[int]int{0: 50, 1: 1, 100: 100, 101: 0, -1: 0} {
		if got, err := (Page{Limit: limit}).Size(); got != want || (err != nil) != (want == 0) {
			t.Errorf("limit %d gives %d, %v", limit, got, err)
		}
	}
}
