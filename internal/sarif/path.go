package sarif

import (
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"
)

const (
	maxURI   = 4 << 10
	maxBases = 8 // ends a cycle
)

var (
	fileScheme  = regexp.MustCompile(`^(?i)file:(//(localhost)?)?`)
	drive       = regexp.MustCompile(`^/?[A-Za-z]:[/\\]`)
	otherScheme = regexp.MustCompile(`^[A-Za-z][\w+.-]*://`)
)

// path is where a location lies in the repository, or "". A base that is undefined or lies elsewhere, as when the tool
// ran in a container, is taken for the repository's root.
func (run *run) path(location artifactLocation, roots []string) string {
	if listed := at(run.Artifacts, location.Index); location.URI == "" && listed != nil {
		location = listed.Location
	}
	file := uriPath(location.URI)
	if file == "" {
		return ""
	}
	if path.IsAbs(file) {
		return under(roots, file)
	}
	full := file
	for id, depth := location.URIBaseID, 0; id != "" && depth < maxBases && !path.IsAbs(full); depth++ {
		base, defined := run.OriginalURIBaseIDs[id]
		if !defined && path.IsAbs(uriPath(id)) { // a path in place of a name
			base.URI = id
		}
		full, id = path.Join(uriPath(base.URI), full), base.URIBaseID
	}
	if !path.IsAbs(full) {
		return inside(full)
	}
	if found := under(roots, full); found != "" {
		return found
	}
	return inside(file)
}

// uriPath decodes a file URI or a relative one. Tools that do not encode at all leave '#', '?' and '%' in names, so
// this is no job for url.Parse.
func uriPath(uri string) string {
	if len(uri) > maxURI {
		return ""
	}
	if uri = fileScheme.ReplaceAllString(uri, ""); otherScheme.MatchString(uri) {
		return ""
	}
	if decoded, err := url.PathUnescape(uri); err == nil {
		uri = decoded
	}
	return slashed(uri)
}

// slashed spells a Windows path as /C:/dir/file.
func slashed(p string) string {
	if !drive.MatchString(p) {
		return p
	}
	p = strings.TrimPrefix(strings.ReplaceAll(p, `\`, "/"), "/")
	return "/" + strings.ToUpper(p[:1]) + p[1:]
}

func under(roots []string, file string) string {
	for _, root := range roots {
		if relative, ok := strings.CutPrefix(path.Clean(file), strings.TrimSuffix(path.Clean(slashed(root)), "/")+"/"); ok {
			return inside(relative)
		}
	}
	return ""
}

func inside(relative string) string {
	if relative = path.Clean(relative); relative == "." || !fs.ValidPath(relative) || strings.ContainsRune(relative, 0) {
		return ""
	}
	return relative
}
