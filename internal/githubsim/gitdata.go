package githubsim

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

func (c *call) createBlob() (any, error) {
	var q struct{ Content, Encoding string }
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	if q.Encoding == "base64" {
		content, err := base64.StdEncoding.DecodeString(q.Content)
		if err != nil {
			return nil, invalid("content is not valid Base64")
		}
		q.Content = string(content)
	}
	sha, err := c.repo.write("blob", q.Content)
	return shaJSON{sha}, err
}

type treeEntryRequest struct {
	Path, Mode string
	SHA        json.RawMessage // null, which deletes, differs from absent
	Content    *string
}

func (c *call) createTree() (any, error) {
	var q struct {
		Base string `json:"base_tree"`
		Tree []treeEntryRequest
	}
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	files, err := c.repo.readTree(q.Base)
	if err != nil {
		return nil, refuse(422, "base_tree is not a valid tree oid")
	}
	for _, e := range q.Tree {
		if strings.HasPrefix(e.Path, ".github/workflows/") {
			err = c.token.permits(c.repo, "workflows=write")
		}
		if err := cmp.Or(err, c.repo.applyEntry(e, files)); err != nil {
			return nil, err
		}
	}
	sha, err := c.repo.writeTree(files)
	if err != nil {
		return nil, err
	}
	return c.repo.treeJSON(sha, false)
}

func (n *network) applyEntry(e treeEntryRequest, files tree) (err error) {
	sha := strings.Trim(string(e.SHA), `"`)
	switch {
	case (e.Content == nil) == (sha == ""):
		return refuse(422, "Must supply either tree.sha or tree.content. Request will be rejected if both are present.")
	case sha == "null":
		return files.remove(e.Path)
	case e.Content != nil:
		sha, err = n.write("blob", *e.Content)
	case e.Mode != Submodule:
		if _, err := n.read("blob", sha); err != nil {
			return refuse(422, "tree.sha %s is not a valid blob", sha)
		}
	}
	return cmp.Or(err, files.put(e.Path, entry{e.Mode, sha}))
}

func (c *call) getTree() (any, error) {
	sha := c.vars["ref"]
	if at, err := c.repo.resolve(sha); err == nil {
		sha = at.tree
	}
	return c.repo.treeJSON(sha, c.query.Has("recursive"))
}

func (n *network) treeJSON(sha string, recursive bool) (any, error) {
	const maxEntries = 100_000
	type item struct {
		Path string `json:"path"`
		Mode string `json:"mode"`
		Type string `json:"type"`
		SHA  string `json:"sha"`
	}
	items := []item{}
	err := n.walk(sha, "", recursive, func(name string, e entry) {
		kind := cmp.Or(map[string]string{directory: "tree", Submodule: "commit"}[e.mode], "blob")
		items = append(items, item{name, strings.Repeat("0", 6-len(e.mode)) + e.mode, kind, e.sha})
	})
	return struct {
		shaJSON
		Tree      []item `json:"tree"`
		Truncated bool   `json:"truncated"`
	}{shaJSON{sha}, firstN(items, maxEntries), len(items) > maxEntries}, err
}

func (c *call) createGitCommit() (any, error) {
	var q struct {
		Message, Tree, Signature string
		Parents                  []string
		Author, Committer        *identity
	}
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	parents := mapped(q.Parents, func(sha string) *commit { return c.repo.commits[sha] })
	if _, err := c.repo.read("tree", q.Tree); err != nil || slices.Contains(parents, nil) {
		return nil, refuse(422, "Tree or parent SHA does not exist")
	}
	made, err := c.repo.writeCommit(commit{
		tree: q.Tree, parents: parents, message: q.Message, author: c.user(c.token.login), at: c.stamp(),
		verified: q.Author == nil && q.Committer == nil && q.Signature == "",
	})
	if err != nil {
		return nil, err
	}
	c.notePlain(c.token.login, q.Message)
	return made.gitJSON(), nil
}

func (c *call) getGitCommit() (any, error) {
	if found := c.repo.commits[c.vars["sha"]]; found != nil {
		return found.gitJSON(), nil
	}
	return nil, errNotFound
}

type refJSON struct {
	Ref    string            `json:"ref"`
	Object map[string]string `json:"object"`
}

func (r *repo) refJSON(ref string) refJSON {
	return refJSON{ref, map[string]string{"type": "commit", "sha": r.refs[ref].sha}}
}

func (r *repo) refsUnder(prefix string) []string {
	return filter(slices.Sorted(maps.Keys(r.refs)), func(ref string) bool { return strings.HasPrefix(ref, prefix) })
}

func (c *call) getRef() (any, error) {
	if ref := "refs/" + c.vars["ref"]; c.repo.refs[ref] != nil {
		return c.repo.refJSON(ref), nil
	}
	return nil, errNotFound
}

func (c *call) matchingRefs() (any, error) {
	return mapped(c.repo.refsUnder("refs/"+c.vars["ref"]), c.repo.refJSON), nil
}

var badBranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|(^|/)(\.|/|$)|\.lock(/|$)|\.$`)

func (c *call) createRef() (any, error) {
	var q struct{ Ref, SHA string }
	if err := c.decode(&q); err != nil {
		return nil, err
	}
	branch, isBranch := strings.CutPrefix(q.Ref, branchRef(""))
	switch {
	case !isBranch || badBranch.MatchString(branch):
		return nil, refuse(422, "%s is not a valid ref name.", q.Ref)
	case c.repo.refs[q.Ref] != nil:
		return nil, refuse(422, "Reference already exists")
	case c.repo.commits[q.SHA] == nil:
		return nil, refuse(422, "Object does not exist")
	case slices.ContainsFunc(c.repo.refsUnder(branchRef("")), func(other string) bool {
		return strings.HasPrefix(other, q.Ref+"/") || strings.HasPrefix(q.Ref, other+"/")
	}):
		return nil, refuse(422, "Reference update failed")
	}
	c.moveBranch(c.repo, branch, c.repo.commits[q.SHA], c.token.login)
	return c.repo.refJSON(q.Ref), nil
}
