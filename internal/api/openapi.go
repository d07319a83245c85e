package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/internal/wire"
)

// The parts of OpenAPI 3.1 that the document uses.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       docInfo                         `json:"info"`
		Servers    []docServer                     `json:"servers"`
		Paths      map[string]map[string]*docEntry `json:"paths"`
		Components docComponents                   `json:"components"`
	}
	docInfo struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	}
	docServer struct {
		URL string `json:"url"`
	}
	docComponents struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		SecuritySchemes map[string]docScheme          `json:"securitySchemes"`
	}
	docScheme struct {
		Type   string `json:"type"`
		Scheme string `json:"scheme"`
	}
	docEntry struct {
		OperationID string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Security    []map[string][]string `json:"security"`
		Parameters  []docParameter        `json:"parameters,omitempty"`
		RequestBody *docBody              `json:"requestBody,omitempty"`
		Responses   map[string]docBody    `json:"responses"`
	}
	docParameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required,omitempty"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	docBody struct {
		Description string              `json:"description,omitempty"`
		Required    bool                `json:"required,omitempty"`
		Content     map[string]docMedia `json:"content,omitempty"`
	}
	docMedia struct {
		Schema *jsonschema.Schema `json:"schema,omitempty"`
	}
)

func (a *API) openAPIHandler(operations []*operation) http.Handler {
	encoded := sync.OnceValues(func() ([]byte, error) { return json.Marshal(a.describe(operations)) })
	return a.guarded("openapi", func(w http.ResponseWriter, _ *http.Request) error {
		body, err := encoded()
		if err != nil {
			return fmt.Errorf("encode the OpenAPI document: %w", err)
		}
		write(w, http.StatusOK, mediaJSON, body)
		return nil
	})
}

func (a *API) describe(operations []*operation) *document {
	d := &document{
		OpenAPI: "3.1.0", Info: docInfo{Title: "conclave", Version: cmp.Or(a.Version, "dev")},
		Servers: []docServer{{URL: cmp.Or(a.PublicURL, "/")}}, Paths: map[string]map[string]*docEntry{},
		Components: docComponents{
			Schemas:         map[string]*jsonschema.Schema{},
			SecuritySchemes: map[string]docScheme{"bearer": {"http", "bearer"}, "basic": {"http", "basic"}},
		},
	}
	for _, op := range operations {
		if d.Paths[op.path] == nil {
			d.Paths[op.path] = map[string]*docEntry{}
		}
		d.Paths[op.path][strings.ToLower(op.method)] = d.entry(op)
	}
	return d
}

var security = map[access][]map[string][]string{
	bearer:    {{"bearer": {}}},
	rechecked: {{"bearer": {}}},
	gitAuth:   {{"bearer": {}}, {"basic": {}}},
	anybody:   {},
}

func (d *document) entry(op *operation) *docEntry {
	entry := &docEntry{OperationID: op.name, Summary: op.summary, Security: security[op.access], Responses: d.responses(op)}
	for _, v := range variablesOf(op.path) {
		entry.Parameters = append(entry.Parameters, docParameter{Name: v.name, In: "path", Required: true, Schema: &jsonschema.Schema{Type: "string"}})
	}
	query := queryOf(op)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		entry.Parameters = append(entry.Parameters, docParameter{Name: name, In: "query", Schema: query[name]})
	}
	if op.method != http.MethodGet && op.in != reflect.TypeFor[nothing]() {
		schema := inputSchema(op.in)
		entry.RequestBody = &docBody{
			Required: len(schema.Required)+len(schema.AnyOf) > 0, Content: map[string]docMedia{mediaJSON: {d.component(op.in, schema)}},
		}
	}
	return entry
}

func (d *document) responses(op *operation) map[string]docBody {
	status := cmp.Or(op.status, http.StatusOK)
	success := docBody{Description: http.StatusText(status)}
	switch {
	case status == http.StatusNoContent:
	case op.stream == nil && op.media == mediaJSON:
		success.Content = map[string]docMedia{mediaJSON: {d.component(op.out, answerSchema(op.out))}}
	default:
		success.Content = map[string]docMedia{op.media: {}}
	}
	problem := reflect.TypeFor[wire.Problem]()
	responses := map[string]docBody{
		strconv.Itoa(status): success,
		"default": {
			Description: "A refusal. Its code is stable, and its detail says what to do.",
			Content:     map[string]docMedia{mediaProblem: {d.component(problem, answerSchema(problem))}},
		},
	}
	if op.idle != "" {
		responses[strconv.Itoa(http.StatusNoContent)] = docBody{Description: op.idle}
	}
	return responses
}

// component files a schema under its type's name, and refers to it.
func (d *document) component(t reflect.Type, schema *jsonschema.Schema) *jsonschema.Schema {
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	d.Components.Schemas[name] = schema
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}
