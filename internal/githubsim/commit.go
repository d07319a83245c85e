package githubsim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Files maps paths to contents, which may be any bytes.
type Files map[string]string

// Change describes one commit.
type Change struct {
	Message string
	Files   Files
	Modes   map[string]string // by path; a file otherwise keeps its mode, and a new one is Regular
	Delete  []string
}

// Write is the change that sets one file.
func Write(path, content string) Change { return Change{Files: Files{path: content}} }

type commit struct {
	sha      string
	tree     string // "" if synthetic
	parents  []*commit
	message  string
	author   User
	at       time.Time
	verified bool
	order    int    // later than every ancestor's
	diff     string // a synthetic commit's, from its parent
}

func (c *commit) synthetic() bool { return c.tree == "" }

func (n *network) add(c *commit) *commit {
	if known := n.commits[c.sha]; known != nil {
		return known
	}
	c.order = len(n.commits)
	n.commits[c.sha] = c
	return c
}

func (n *network) writeCommit(c commit) (*commit, error) {
	object := "tree " + c.tree + "\n"
	for _, parent := range c.parents {
		if parent.synthetic() {
			return nil, invalid("%s is synthetic, so no real commit can follow it", parent.sha)
		}
		object += "parent " + parent.sha + "\n"
	}
	who := fmt.Sprintf("%s <%s> %d +0000", c.author.Login, c.identity().Email, c.at.Unix())
	var err error
	if c.sha, err = n.write("commit", fmt.Sprintf("%sauthor %s\ncommitter %s\n\n%s\n", object, who, who, c.message)); err != nil {
		return nil, err
	}
	return n.add(&c), nil
}

// commitChange writes a commit on top of parent, which is nil for the first.
func (s *Sim) commitChange(n *network, parent *commit, change Change, author string) (*commit, error) {
	c := commit{message: cmp.Or(change.Message, "Update files"), author: s.user(author), at: s.stamp()}
	if parent != nil {
		c.parents, c.tree = []*commit{parent}, parent.tree
	}
	files, err := n.readTree(c.tree)
	if err == nil {
		err = n.apply(change, files)
	}
	if err == nil {
		c.tree, err = n.writeTree(files)
	}
	if err != nil {
		return nil, err
	}
	return n.writeCommit(c)
}

func (n *network) apply(change Change, files tree) error {
	for _, name := range change.Delete {
		if err := files.remove(name); err != nil {
			return err
		}
	}
	for name, content := range change.Files {
		e := entry{cmp.Or(change.Modes[name], files[name].mode, Regular), content}
		var err error
		if e.mode != Submodule {
			e.sha, err = n.write("blob", content)
		}
		if err := cmp.Or(err, files.put(name, e)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for name, mode := range change.Modes {
		if err := files.put(name, entry{mode, files[name].sha}); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// history is the commit and all its ancestors; none for nil.
func (c *commit) history() map[*commit]bool {
	seen := map[*commit]bool{}
	for todo := []*commit{c}; len(todo) > 0; todo = todo[1:] {
		if next := todo[0]; next != nil && !seen[next] {
			seen[next] = true
			todo = append(todo, next.parents...)
		}
	}
	return seen
}

// since lists, oldest first, the commits that base lacks.
func (c *commit) since(base *commit) []*commit {
	if c.synthetic() && c != base {
		return []*commit{c}
	}
	own, shared := c.history(), base.history()
	maps.DeleteFunc(own, func(c *commit, _ bool) bool { return shared[c] })
	return slices.SortedFunc(maps.Keys(own), func(a, b *commit) int { return a.order - b.order })
}

// mergeBase is nil for unrelated commits.
func mergeBase(base, head *commit) *commit {
	if head.synthetic() && head != base && len(head.parents) > 0 {
		return head.parents[0]
	}
	var best *commit
	shared := base.history()
	for c := range head.history() {
		if shared[c] && (best == nil || c.order > best.order) {
			best = c
		}
	}
	return best
}

// resolve reads a SHA, whole or abbreviated, or the name of a branch or ref. "" is the default branch.
func (r *repo) resolve(name string) (*commit, error) {
	if name == "" || name == "HEAD" {
		name = r.defaultBranch
	}
	if c := cmp.Or(r.commits[name], r.branch(name), r.refs["refs/"+name], r.refs[name]); c != nil {
		return c, nil
	}
	if len(name) >= 7 && len(name) < 40 {
		for sha, c := range r.commits {
			if strings.HasPrefix(sha, name) {
				return c, nil
			}
		}
	}
	return nil, refuse(422, "No commit found for SHA: %s", name)
}

type identity struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	Date  time.Time `json:"date"`
}

func (c *commit) identity() identity {
	return identity{c.author.Login, c.author.Login + "@users.noreply.example.com", c.at}
}

type shaJSON struct {
	SHA string `json:"sha"`
}

func (c *commit) ref() shaJSON { return shaJSON{c.sha} }

type gitCommitJSON struct {
	SHA          string          `json:"sha"`
	Message      string          `json:"message"`
	Author       identity        `json:"author"`
	Committer    identity        `json:"committer"`
	Tree         shaJSON         `json:"tree"`
	Parents      []shaJSON       `json:"parents"`
	Verification map[string]bool `json:"verification"`
}

func (c *commit) gitJSON() gitCommitJSON {
	return gitCommitJSON{
		c.sha, c.message, c.identity(), c.identity(), shaJSON{cmp.Or(c.tree, c.sha)}, mapped(c.parents, (*commit).ref),
		map[string]bool{"verified": c.verified},
	}
}

type commitJSON struct {
	SHA       string        `json:"sha"`
	Commit    gitCommitJSON `json:"commit"`
	Author    User          `json:"author"`
	Committer User          `json:"committer"`
	Parents   []shaJSON     `json:"parents"`
}

func (c *commit) json() commitJSON {
	inner := c.gitJSON()
	return commitJSON{SHA: c.sha, Commit: inner, Author: c.author, Committer: c.author, Parents: inner.Parents}
}
