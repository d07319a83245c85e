package checkout

import (
	"path"
	"strings"
)

// notesName is the folder of a checkout in which the diffs are written.
const notesName = ".conclave"

// settings are the names by which a repository can instruct an agent, hide files from it or have it run code.
var settings = []string{
	".claude", ".codex", ".gemini", ".opencode", ".agents", ".mcp.json", "opencode.json*", ".env",
	"agents*.md", "claude*.md", "gemini.md", ".geminiignore", ".ignore", ".rgignore", notesName,
}

// isSetting reports whether the path's last element is an agent's setting, as any file system might spell it.
func isSetting(name string) bool {
	base := fold(path.Base(name))
	if base == "hooks" || base == "copilot-instructions.md" {
		return fold(path.Base(path.Dir(name))) == ".github"
	}
	for _, pattern := range settings {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		if base == pattern || wild && strings.HasPrefix(base, prefix) && strings.HasSuffix(base, suffix) {
			return true
		}
	}
	return false
}

// fold goes through upper case for letters such as ſ, which macOS takes for s. Windows ignores final dots and spaces.
func fold(element string) string {
	return strings.TrimRight(strings.ToLower(strings.ToUpper(element)), ". ")
}
