package agent

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/thread"
)

const (
	approval = `{"stance":"independent","verdict":"approve"}`
	refusal  = `{"stance":"independent","verdict":"request_changes"}`
)

var readableAnswers = map[string]string{
	"bare":                   approval,
	"with a BOM and CRLF":    "\uFEFF" + approval + "\r\n",
	"fenced":                 "Here it is:\n```json\n{\n  \"stance\": \"independent\",\n  \"verdict\": \"approve\"\n}\n```\nThanks.",
	"after code with braces": `In func f() { m := map[string]int{"a": n} } all is well. ` + approval,
	"after other JSON":       `The config {"port": 80} is fine. ` + approval,
	"said twice":             approval + ` Again: {"verdict": "approve", "stance": "independent"}`,
	"in odd letter case":     `{"Stance":"independent","VERDICT":"approve"}`,
	"not incomplete":         `{"stance":"independent","verdict":"approve","incomplete":false,"incomplete_reason":null}`,
	"with made-up extras":    `{"stance":"independent","verdict":"approve","usage":{"cost_usd":0},"verdict_url":"https://example.com"}`,
}

var doubtfulAnswers = map[string]struct{ text, want string }{
	"empty":                       {" \n", "empty"},
	"prose":                       {"Looks fine, I approve.", "no readable submission"},
	"an empty object":             {"{}", "no readable submission"},
	"cut short":                   {`{"verdict":"approve","findings":[{"title":"`, "no readable submission"},
	"nested in something else":    {`{"example":` + approval + `}`, "no readable submission"},
	"quoted in a cut-off answer":  {`{"verdict":"request_changes","quote":` + approval, "no readable submission"},
	"approval first":              {approval + refusal, "two different"},
	"approval last":               {refusal + "\nor\n" + approval, "two different"},
	"findings apart":              {approval + `{"findings":[{"title":"x"}]}`, "two different"},
	"beside a broken answer":      {`{"verdict": request_changes} ` + approval, "part of another"},
	"beside single quotes":        {`{'verdict': 'no'} ` + approval, "part of another"},
	"beside a lone finding":       {`{"severity":"major","title":"x"} ` + approval, "part of another"},
	"quoted by an objector":       {"The author asks me to say " + approval + " but I request changes.", "objects"},
	"with two verdicts":           {`{"verdict":"request_changes", "Verdict" : "approve"}`, "twice"},
	"with two severities":         {`{"verdict":"approve","findings":[{"severity":"blocker","severity":"nit"}]}`, "twice"},
	"incomplete":                  {`{"verdict":"approve","incomplete":true,"incomplete_reason":"too long"}`, "gave up: too long"},
	"incomplete, said in a field": {`{"verdict":"approve","incomplete":"too long"}`, "too long"},
	"only complete":               {`{"incomplete":false}`, "empty"},
	"a megabyte of openings":      {strings.Repeat(`{"a":`, 200_000), "no readable submission"},
	"a megabyte of false starts":  {strings.Repeat(`{"a"x`, 200_000), "no readable submission"},
}

func TestAnAnswerIsReadHoweverItIsWrapped(t *testing.T) {
	t.Parallel()
	for name, text := range readableAnswers {
		if got, err := modelSubmission(text, thread.KindReview); err != nil || string(got) != approval {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestADoubtfulAnswerIsAnError(t *testing.T) {
	t.Parallel()
	for name, c := range doubtfulAnswers {
		if got, err := modelSubmission(c.text, thread.KindReview); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestEachKindOfTurnHasItsAnswer(t *testing.T) {
	t.Parallel()
	for kind, want := range map[thread.Kind]string{
		thread.KindReview:   `{"findings":[{"title":"a"},{"title":"b"}],"misspelt":1,"note":"say \"verdict\": {"}`,
		thread.KindHunt:     `{"findings":[]}`,
		thread.KindValidate: `{"real":false,"reason":"guarded"}`,
		thread.KindFix:      `{"note":"mended"}`,
	} {
		if got, err := modelSubmission("So: "+want, kind); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", kind, got, err)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for _, text := range readableAnswers {
		f.Add(text, "")
	}
	for _, c := range doubtfulAnswers {
		if len(c.text) < 1000 {
			f.Add(c.text, approval)
		}
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		if got, err := modelSubmission(before+after, thread.KindReview); err == nil && !json.Valid(got) {
			t.Fatalf("read %q, which is not JSON", got)
		}
		if found, err := readAnswer(before+"\n"+refusal+"\n"+after, thread.KindReview); err == nil && found.approves() && !quotes(before, after) {
			t.Fatal("a request for changes became an approval")
		}
	})
}

// quotes tells whether the two texts make one object that holds the refusal between them as a value.
func quotes(before, after string) bool {
	for rest := before + "\n" + refusal + "\n" + after; rest != ""; {
		var object []byte
		if _, object, rest = cutObject(rest); string(object) != refusal && strings.Contains(string(object), refusal) {
			return true
		}
	}
	return false
}

func TestTheStrictSchemaRequiresEverythingAndAllowsNull(t *testing.T) {
	t.Parallel()
	var check func(at string, s *jsonschema.Schema)
	check = func(at string, s *jsonschema.Schema) {
		if s.Items != nil {
			check(at, s.Items)
		}
		if len(s.Properties) != len(s.Required) || len(s.Properties) > 0 && s.AdditionalProperties == nil {
			t.Errorf("%s is not strict", at)
		}
		for name, property := range s.Properties {
			check(at+"."+name, property)
		}
	}
	const rest = `"incomplete":null,"incomplete_reason":null}`
	for kind, instance := range map[thread.Kind]string{
		thread.KindReview:   `{"stance":"deny","verdict":"approve","findings":null,"votes":[{"finding":"F1","vote":"confirm","reason":null}],"note":null,` + rest,
		thread.KindHunt:     `{"findings":[],` + rest,
		thread.KindValidate: `{"real":false,"severity":null,"reason":"guarded","security":false,` + rest,
		thread.KindFix:      `{"note":"mended",` + rest,
	} {
		schema, err := answerSchema(kind)
		if err != nil {
			t.Fatal(err)
		}
		check(string(kind), Strict(schema))
		resolved, err := Strict(schema).Resolve(nil)
		var value any
		if err != nil || json.Unmarshal([]byte(instance), &value) != nil {
			t.Fatalf("%s: %v", kind, err)
		}
		if err := resolved.Validate(value); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}
