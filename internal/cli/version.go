package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// buildVersion is the version of this binary.
type buildVersion string

func resolveVersion(stamped string) buildVersion {
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = cmp.Or(stamped, info.Main.Version)
	}
	return buildVersion(cmp.Or(stamped, "(devel)"))
}

type versionCmd struct{ output }

func (cmd *versionCmd) Run(out *console, version buildVersion) error {
	build := struct {
		Version  buildVersion `json:"version"`
		Go       string       `json:"go"`
		Platform string       `json:"platform"`
	}{version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	return cmd.print(out, build, func() { out.line("conclave %s (%s, %s)", version, build.Go, build.Platform) })
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Each script has the shell run conclave with COMP_LINE set, which Main answers.
var completionScripts = map[string]string{
	"bash": "complete -o default -C conclave conclave",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C conclave conclave",
	"fish": "complete -c conclave -a '(env COMP_LINE=(commandline -cp) conclave)'",
}

func (cmd *completionCmd) Run(out *console) error {
	out.block("", completionScripts[cmd.Shell])
	return nil
}
