package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
)

func TestTheDocsListTheCallsThatTheServerDescribes(t *testing.T) {
	t.Parallel()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, testbed.Start(t, testbed.Options{}).URL+"/openapi.json", nil)
	simtest.OK(t, err)
	response, err := http.DefaultClient.Do(request)
	simtest.OK(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	simtest.OK(t, err)
	var described struct {
		Paths map[string]map[string]json.RawMessage `json:"paths"`
	}
	simtest.OK(t, json.Unmarshal(body, &described))
	served, documented := map[string]bool{}, map[string]bool{}
	for path, methods := range described.Paths {
		for method := range methods {
			if strings.HasPrefix(path, "/v1/") && !strings.Contains(path, "repo.git") { // git's own calls share one row
				served[strings.ToUpper(method)+" "+path] = true
			}
		}
	}
	page, err := os.ReadFile("../../docs/api.md")
	simtest.OK(t, err)
	for _, call := range regexp.MustCompile("`((?:GET|POST|DELETE) /v1/[^`?]+)").FindAllSubmatch(page, -1) {
		documented[string(call[1])] = true
	}
	if diff := cmp.Diff(served, documented); diff != "" || len(served) == 0 {
		t.Errorf("served (-) and documented (+):\n%s", diff)
	}
}
