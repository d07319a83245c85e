package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var (
	shownCode = regexp.MustCompile("(?s)```sh\n.*?```|`[^`\n]+`")
	quoted    = regexp.MustCompile(`'[^'\n]*'|"[^"$\n]*"| # .*`)
	invoked   = regexp.MustCompile("(?m)(?:^|[ `(])conclave ([a-z/]+)((?: [^ \n`|&()]+)*)")
)

func TestTheDocsShowEveryCommandAndOnlyRealFlags(t *testing.T) {
	t.Parallel()
	commands := kong.Must(&root{}, kong.Vars{"version": ""}).Model.Children
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		code := strings.Join(shownCode.FindAllString(string(text), -1), "\n")
		all.WriteString(code)
		for _, use := range invoked.FindAllStringSubmatch(quoted.ReplaceAllString(code, "x"), -1) {
			i := slices.IndexFunc(commands, func(n *kong.Node) bool { return n.Name == use[1] })
			if i < 0 {
				if !strings.Contains(use[1], "/") { // else it is a path, after another program's argument "conclave"
					t.Errorf("%s: there is no command%s", page, use[0])
				}
				continue
			}
			for word := range strings.FieldsSeq(use[2]) {
				if name, isFlag := strings.CutPrefix(strings.Split(word, "=")[0], "--"); isFlag && !hasFlag(commands[i], name) {
					t.Errorf("%s: conclave %s has no --%s", page, use[1], name)
				}
			}
		}
	}
	for _, command := range commands {
		if !regexp.MustCompile("(`|conclave )" + command.Name + `\b`).MatchString(all.String()) {
			t.Errorf("no page shows conclave %s", command.Name)
		}
	}
}

func hasFlag(command *kong.Node, name string) bool {
	return name == "help" || slices.ContainsFunc(command.Flags, func(f *kong.Flag) bool { return f.Name == name }) ||
		slices.ContainsFunc(command.Children, func(child *kong.Node) bool { return hasFlag(child, name) })
}
