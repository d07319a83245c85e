package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// None of Gemini's approval modes is read-only: only a policy is.
const geminiPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"%s]
decision = "allow"
priority = 950
`

// The checkout's ignore files must not hide a file, or the diff, from its reviewer. No setting keeps GEMINI.md
// out: only its removal from the checkout does.
const geminiSettings = `{
  "model": {"maxSessionTurns": %d},
  "context": {"fileFiltering": {"respectGitIgnore": false, "respectGeminiIgnore": false}},
  "advanced": {"ignoreLocalEnv": true},
  "hooksConfig": {"enabled": false},
  "skills": {"enabled": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {%s}}
}`

var (
	geminiLoginFiles = []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env"}
	geminiLoginType  = regexp.MustCompile(`(?m)(?:^|\{|,)\s*("selectedType"\s*:\s*"[\w-]+")`) // its settings may hold comments
)

// writeGeminiHome makes a home folder for one run, with the operator's login and nothing else of theirs. Gemini takes
// settings such as a step limit from nowhere else: it skips a system settings file that root does not own.
func writeGeminiHome(q Question, keyOnly bool) (home, policyFile string, err error) {
	userHome, _ := os.UserHomeDir() // without one, a key in the environment still works
	theirs := filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), userHome, q.Scratch), ".gemini")
	files, login, editTools := map[string][]byte{}, `"selectedType": "gemini-api-key"`, ""
	for _, name := range append(geminiLoginFiles, "settings.json") {
		data, err := os.ReadFile(filepath.Join(theirs, name)) //nolint:gosec // the operator names their own home folder
		if err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", "", fmt.Errorf("%w: %w", ErrSetup, err)
		}
	}
	if chosen := geminiLoginType.FindSubmatch(files["settings.json"]); !keyOnly && chosen != nil {
		login = string(chosen[1])
	} else if !keyOnly {
		login = "" // the environment decides
	}
	if q.MayEdit() {
		editTools = `, "replace", "write_file"`
	}
	files["policy.toml"] = fmt.Appendf(nil, geminiPolicy, editTools)
	files["settings.json"] = fmt.Appendf(nil, geminiSettings, cmp.Or(q.Turn.Budget.MaxSteps, -1), login)

	home = filepath.Join(q.Scratch, "gemini-home")
	ours := filepath.Join(home, ".gemini")
	err = os.MkdirAll(ours, 0o700)
	for name, data := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(ours, name), data, 0o600))
	}
	if err != nil {
		return "", "", fmt.Errorf("write its settings: %w", err)
	}
	return home, filepath.Join(ours, "policy.toml"), nil
}
