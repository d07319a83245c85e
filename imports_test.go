package conclave_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/conclave/conclave"

// layers is the way that imports go: a package imports only from the layers before its own. A package below another,
// such as store/bolt, may also import its own kin.
var layers = [][]string{
	{".", "thread", "turnlock", "webhook", "github", "samples", "sarif", "gittest", "browsertest"},
	{"gate", "policy", "wire", "command", "store", "setup", "githubsim"},
	{"consensus", "journal", "jobs", "throttle", "backup", "client", "agent"},
	{"hunt", "roster", "repos", "checkout"},
	{"prompt", "render", "turns", "feed", "signin", "runner"},
	{"view"},
	{"reviews", "local"},
	{"publish", "scoreboard"},
	{"intake", "hunts"},
	{"prune"},
	{"api"},
	{"web"},
	{"app"},
	{"demo", "doctor", "testbed"},
	{"cli", "faults"},
	{"cmd"},
}

// pure packages decide, and leave all I/O to their callers.
var pure = []string{"thread", "turnlock", "gate", "consensus", "policy", "hunt", "command", "wire", "prompt", "render", "view"}

// The harness's side reaches the server only over HTTP.
var harnessSide = []string{"client", "agent", "checkout", "runner", "local"}

// family is a package of this module by its first name, as in layers; "" for any other package.
func family(path string) string {
	rest, ours := strings.CutPrefix(path, module)
	if !ours {
		return ""
	}
	if rest == "" {
		return "."
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(rest[1:], "internal/"), "/")
	return name
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
}

func list(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestImportsGoOneWay(t *testing.T) {
	t.Parallel()
	for line := range strings.Lines(list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		from := family(paths[0])
		if layerOf(from) < 0 {
			t.Errorf("%s is in no layer", paths[0])
			continue
		}
		for _, path := range paths[1:] {
			switch to := family(path); {
			case to != "" && to != from && layerOf(to) >= layerOf(from):
				t.Errorf("%s imports %s, which is not below it", paths[0], path)
			case slices.Contains(pure, from) && (to != "" && !slices.Contains(pure, to) || touchesTheWorld(path)):
				t.Errorf("%s is pure, and imports %s", paths[0], path)
			case slices.Contains(harnessSide, from) && slices.Contains([]string{"store", "github", "roster", "turns"}, to):
				t.Errorf("%s is on the harness's side, and imports %s", paths[0], path)
			}
		}
	}
}

func touchesTheWorld(path string) bool {
	return slices.Contains([]string{"os", "os/exec", "net", "net/http", "context", "log", "log/slog", "math/rand/v2", "crypto/rand"}, path)
}

func TestNoTestSupportIsLinkedIntoTheProgram(t *testing.T) {
	t.Parallel()
	for path := range strings.FieldsSeq(list(t, "-deps", "./cmd/conclave")) {
		if path == "testing" || strings.Contains(path, "kin-openapi") || strings.Contains(path, "chromedp") || strings.Contains(path, "toxiproxy") {
			t.Errorf("the program links %s", path)
		}
	}
}
