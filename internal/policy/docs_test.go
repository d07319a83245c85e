package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/conclave/conclave/thread"
)

var update = flag.Bool("update", false, "rewrite the schema and the tables in docs")

const manualPath = "../../docs/policy.md"

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func checkFile(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want, readFile(t, path)); diff != "" {
		t.Errorf("%s is out of date; run this test with -update (-want +got):\n%s", path, diff)
	}
}

func TestCommittedSchemaIsCurrent(t *testing.T) {
	schema, err := json.MarshalIndent(Schema(), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	checkFile(t, "../../docs/policy.schema.json", string(schema)+"\n")
}

func TestManualListsEveryKey(t *testing.T) {
	manual, root := readFile(t, manualPath), Schema()
	for name, table := range map[string]string{
		"keys":    reference(root, "Default", defaultOf),
		"paths":   ruleReference(root.Properties["paths"].Items),
		"authors": ruleReference(root.Properties["authors"].Items),
	} {
		before, rest, opened := strings.Cut(manual, "<!-- "+name+" -->\n")
		_, after, closed := strings.Cut(rest, "<!-- /"+name+" -->")
		if !opened || !closed {
			t.Fatalf("the manual has no table of %s", name)
		}
		manual = fmt.Sprintf("%s<!-- %s -->\n%s<!-- /%[2]s -->%[4]s", before, name, table, after)
	}
	checkFile(t, manualPath, manual)
}

func ruleReference(s *jsonschema.Schema) string {
	return reference(s, "Required", func(name string) string {
		return map[bool]string{true: "yes", false: "no"}[slices.Contains(s.Required, name)]
	})
}

func reference(s *jsonschema.Schema, heading string, cell func(name string) string) string {
	table := "| Key | Value | " + heading + " | Meaning |\n|---|---|---|---|\n"
	for _, name := range s.PropertyOrder {
		table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, valuesOf(s.Properties[name]), cell(name), s.Properties[name].Description)
	}
	return table
}

func valuesOf(s *jsonschema.Schema) string {
	switch {
	case s.Enum != nil:
		return "`" + strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", "`, `") + "`"
	case s.Minimum != nil:
		return fmt.Sprintf("%.0f to %.0f", *s.Minimum, *s.Maximum)
	case s.Pattern != "":
		return "duration"
	}
	return map[string]string{"boolean": "`true`, `false`", "string": "text", "array": "list"}[s.Type]
}

// defaultOf also holds each key to a field of the same name.
func defaultOf(name string) string {
	field := reflect.ValueOf(thread.DefaultPolicy()).FieldByNameFunc(func(field string) bool {
		return strings.EqualFold(field, strings.ReplaceAll(name, "_", ""))
	})
	if d, ok := field.Interface().(time.Duration); ok {
		return "`" + strings.TrimSuffix(d.String(), "0m0s") + "`"
	}
	if field.IsZero() && field.Kind() != reflect.Bool {
		return "unset"
	}
	return fmt.Sprintf("`%v`", field)
}

func TestEveryFieldHasAKey(t *testing.T) {
	if fields := reflect.TypeFor[thread.Policy]().NumField(); fields != len(policyKeys) {
		t.Errorf("the policy has %d fields and %d keys", fields, len(policyKeys))
	}
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	schema, err := Schema().Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readFile(t, manualPath))[1]
	for text, valid := range map[string]bool{
		everyKey: true, example: true, "settle: 0s": true, "paths: []": true,
		"quorom: 2": false, "quorum: 0": false, "forks: none": false, "stall_after: 2d": false, "drafts: 1": false,
		"paths: [{quorum: 1}]": false, "authors: [{login: a}]": false, "authors: [{login: a, quorum: 1, x: 1}]": false,
	} {
		var instance any
		if err := yaml.Unmarshal([]byte(text), &instance); err != nil {
			t.Fatal(err)
		}
		_, parseErr := Parse(thread.DefaultPolicy(), []byte(text))
		if schemaErr := schema.Validate(instance); (schemaErr == nil) != valid || (parseErr == nil) != valid {
			t.Errorf("%.40q: valid is %t, but the schema says %v and the parser %v", text, valid, schemaErr, parseErr)
		}
	}
}
