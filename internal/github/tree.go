package github

import "context"

// Tree returns a reader of a commit's tree, for one goroutine. It gives the mode and object id at a clean, relative
// path, both empty if nothing is there, and reads each folder once.
func (r Repo) Tree(commit string) func(ctx context.Context, path string) (mode, object string, err error) {
	reader := treeReader{repo: r, dirs: map[string][]treeEntryJSON{}}
	return func(ctx context.Context, path string) (string, string, error) {
		if reader.root == "" {
			c, err := r.Commit(ctx, commit)
			if err != nil {
				return "", "", err
			}
			reader.root = c.Tree
		}
		entry, err := reader.find(ctx, path)
		return entry.Mode, entry.SHA, err
	}
}
