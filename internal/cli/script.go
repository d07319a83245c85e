package cli

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	shellWord    = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s|;&'"])+|[|;&\n]`)
	assignment   = regexp.MustCompile(`^\w+=`)
	relativePath = regexp.MustCompile(`^[\w.][\w./-]*$`)
	interpreter  = regexp.MustCompile(`^(?:(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl|source|\.)$`)
)

// relativeScript is the first program or script that a shell command names by a relative path, or "". In a checkout
// that file is the pull request's, which could then approve itself. It catches a slip, and is no sandbox.
func relativeScript(command string) string {
	var words []string
	for _, word := range append(shellWord.FindAllString(command, -1), ";") {
		switch {
		case len(words) == 0 && word == "cd", strings.HasPrefix(word, "<<"): // what follows is elsewhere, or is text
			return scriptOf(words)
		case slices.Contains([]string{"|", ";", "&", "\n"}, word):
			if script := scriptOf(words); script != "" {
				return script
			}
			words = nil
		case len(words) > 0 || !assignment.MatchString(word):
			words = append(words, strings.Trim(word, `'"`))
		}
	}
	return ""
}

// scriptOf is relativeScript for the words of one simple command.
func scriptOf(words []string) string {
	switch {
	case len(words) == 0:
		return ""
	case relativePath.MatchString(words[0]) && strings.Contains(words[0], "/"):
		return words[0]
	case !interpreter.MatchString(path.Base(words[0])):
		return ""
	}
	args := words[1:]
	i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	// After a flag, only what looks like a file is not that flag's value.
	if i >= 0 && relativePath.MatchString(args[i]) && (i == 0 || args[i-1] != "-m" && strings.ContainsAny(args[i], "./")) {
		return args[i]
	}
	return ""
}
