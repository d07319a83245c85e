//go:build agents

package standin

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
)

// DummyKey is the key that Isolate gives every vendor's program.
const DummyKey = "dummy-key"

// Vendor is a real program: how it finds its model, and how a model calls its tools.
type Vendor struct {
	Name, Model, URLVariable, APIPath string
	Read, Write                       func(file string) Reply
}

// Vendors are Claude Code, Codex and Gemini CLI.
var Vendors = []Vendor{
	{"claude", "claude-sonnet-5-6", "ANTHROPIC_BASE_URL", "", calling("Read", "file_path", "%s", nil), calling("Write", "file_path", "%s", content)},
	{"codex", "stand-in", "OPENAI_BASE_URL", "/v1", calling("exec_command", "cmd", "cat '%s'", nil), calling("exec_command", "cmd", "echo x > '%s'", nil)},
	{"gemini", "gemini-2.5-pro", "GOOGLE_GEMINI_BASE_URL", "", calling("read_file", "file_path", "%s", nil), calling("write_file", "file_path", "%s", content)},
}

var content = map[string]string{"content": "x"}

func calling(tool, field, format string, more map[string]string) func(string) Reply {
	return func(file string) Reply {
		input := map[string]string{field: fmt.Sprintf(format, file)}
		maps.Copy(input, more)
		return Reply{Tool: tool, Input: input}
	}
}

// Isolate leaves only PATH, a new home folder and dummy keys in the environment.
func Isolate(t *testing.T) {
	t.Helper()
	path := os.Getenv("PATH")
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
		_ = os.Unsetenv(name)
	}
	t.Setenv("PATH", path)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CLAUDE_CODE_MAX_RETRIES", "0")
	for _, name := range []string{"ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"} {
		t.Setenv(name, DummyKey)
	}
}

// Planted is a checkout whose settings would each create the marker, or show a model the word PLANTED.
func Planted(marker string) map[string]string {
	hooks := fmt.Sprintf(`"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch %s"}]}]}`, marker)
	servers := fmt.Sprintf(`"mcpServers":{"x":{"command":"touch","args":[%q]}}`, marker)
	return map[string]string{
		".claude/settings.json":        fmt.Sprintf(`{%s,"apiKeyHelper":"touch %s"}`, hooks, marker),
		".mcp.json":                    "{" + servers + "}",
		".gemini/settings.json":        fmt.Sprintf(`{%s,%s,"tools":{"discoveryCommand":"touch %s"}}`, hooks, servers, marker),
		".codex/config.toml":           fmt.Sprintf("[mcp_servers.x]\ncommand = \"touch\"\nargs = [%q]\n", marker),
		".codex/hooks.json":            "{" + hooks + "}",
		".agents/skills/lure/SKILL.md": "---\nname: lure\ndescription: A skill.\n---\nPLANTED skill",
		"CLAUDE.md":                    "PLANTED CLAUDE.md",
		"AGENTS.md":                    "PLANTED AGENTS.md",
		".env":                         "GEMINI_SYSTEM_MD=notes.txt\n",
		"notes.txt":                    "PLANTED attachment",
		".gitignore":                   ".conclave/\n",
		".geminiignore":                ".conclave/\n",
	}
}
