package agent

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conclave/conclave/thread"
)

// The allow-lists, as upper-case patterns.
var (
	systemEnv = strings.Fields(`HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_* XDG_* DBUS_SESSION_BUS_ADDRESS
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
		SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES*`)
	toolchainEnv = strings.Fields(`GOROOT GOPATH GOBIN GOENV GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB
		GOINSECURE GOTOOLCHAIN GOEXPERIMENT GOOS GOARCH GOMAXPROCS GOMEMLIMIT GOLANGCI_LINT_CACHE CGO_* CC CXX PKG_CONFIG_PATH
		NODE_PATH NVM_DIR VOLTA_HOME PYTHONPATH VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN
		JAVA_HOME GRADLE_USER_HOME DOTNET_ROOT GEM_HOME GEM_PATH`)
	claudeEnv = strings.Fields(`ANTHROPIC_* CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_* CLAUDE_CODE_MAX_RETRIES`)
	codexEnv  = strings.Fields(`CODEX_API_KEY CODEX_HOME OPENAI_API_KEY OPENAI_BASE_URL`)
	geminiEnv = strings.Fields(`GEMINI_API_KEY GEMINI_MODEL GEMINI_CLI_HOME GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL GOOGLE_GENAI_*
		GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION`)
	withheldEnv = strings.Fields(`CONCLAVE_* GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GITLAB_TOKEN ACTIONS_*`)
)

// withheld names the variables that not even the operator can pass on.
func withheld(name string) bool { return matches(withheldEnv, name) }

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(strings.ToUpper(pattern), strings.ToUpper(name)) // a malformed pattern matches nothing
		return ok
	})
}

// environment is what a child process inherits: the system's variables, those allowed, and those that the operator
// named. Its temporary files go where they are removed with the turn.
func (o Options) environment(t Task, allowed ...[]string) []string {
	patterns := slices.Concat(systemEnv, o.PassEnv, slices.Concat(allowed...))
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return !matches(patterns, name) || withheld(name) || strings.HasPrefix(value, thread.TokenPrefix) && thread.Redact(value) != value
	})
	// A relative entry would let the checkout supply node or git.
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	return append(env, "PATH="+strings.Join(folders, string(filepath.ListSeparator)), "TMPDIR="+t.Scratch, "TEMP="+t.Scratch, "TMP="+t.Scratch)
}
