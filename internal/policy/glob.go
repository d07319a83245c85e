package policy

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/thread"
)

const (
	maxGlobBytes = 256
	maxBraces    = 3 // matching tries every combination of alternatives
)

var (
	partialDoublestar = regexp.MustCompile(`[^/{,]\*\*|\*\*[^/},]`)
	windowsSeparator  = regexp.MustCompile(`\\[^\[\]{}]`)
)

var globs = refined(
	list(scalar(jsonschema.Schema{Type: "string", MinLength: new(1)}, readGlob)),
	func(v value, read [][]string) ([]string, error) {
		if len(read) == 0 {
			return nil, v.errorf("must name at least one path or glob")
		}
		return slices.Concat(read...), nil
	})

// readGlob gives the patterns that mean what the text seems to. A glob that silently matched nothing would leave its
// files with fewer reviewers than was meant, so what cannot be mended is refused.
func readGlob(name, text string) ([]string, error) {
	glob := strings.TrimPrefix(path.Clean(text), "/")
	switch {
	case len(text) > maxGlobBytes || strings.Count(text, "{") > maxBraces:
		return nil, thread.Invalidf(name, "may have at most %d bytes and %d {…} groups; split it", maxGlobBytes, maxBraces)
	case strings.HasPrefix(glob, "!"):
		return nil, thread.Invalidf(name, "cannot exclude files with !; give those files a rule of their own")
	case windowsSeparator.MatchString(glob):
		return nil, thread.Invalidf(name, `must separate folders with /, not \`)
	case glob == "." || !fs.ValidPath(glob):
		return nil, thread.Invalidf(name, "must be a path inside the repository, such as auth/**; ** alone is every file")
	case !doublestar.ValidatePattern(glob):
		return nil, thread.Invalidf(name, "is not a valid glob; close each [ and {")
	case partialDoublestar.MatchString(glob):
		return nil, thread.Invalidf(name, "must have ** alone between slashes, as in **/*.go or auth/**")
	case strings.HasSuffix(glob, "**"):
		return []string{glob}, nil
	case strings.HasSuffix(text, "/"):
		return []string{glob + "/**/*"}, nil
	case !strings.ContainsAny(path.Base(glob), "*?"):
		return []string{glob, glob + "/**"}, nil // a plain name may be a folder's
	}
	return []string{glob}, nil
}
