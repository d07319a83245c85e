package agent

import "os/exec"

// Installed names the vendors' programs that are on the PATH. Whether they are logged in shows only when they run.
func Installed() []string {
	var names []string
	for _, name := range []string{"claude", "codex", "gemini"} {
		if _, err := exec.LookPath(name); err == nil {
			names = append(names, name)
		}
	}
	return names
}
