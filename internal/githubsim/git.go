package githubsim

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/mux"
)

const gitConfig = "[core]\nrepositoryformatversion = 0\nbare = true\n[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n"

func initBare(dir, branch string) error {
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "refs"), 0o700),
		update(filepath.Join(dir, "config"), []byte(gitConfig)),
		update(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/"+branch+"\n")),
	)
}

// update spares a fetch the writing of files that have not changed.
func update(name string, data []byte) error {
	if old, err := os.ReadFile(name); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return writeFile(name, data)
}

// git prepares a command that no setting of this machine or user affects.
func (n *network) git(ctx context.Context, gitDir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...) //nolint:gosec // the arguments are fixed words and known SHAs
	cmd.Dir = gitDir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + gitDir, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"GIT_DIR=" + gitDir, "GIT_OBJECT_DIRECTORY=" + filepath.Join(n.dir, "objects"),
	}
	return cmd
}

// mergedTree is the tree that merging head into base gives, or "" if they conflict.
func (n *network) mergedTree(ctx context.Context, base, head *commit) (string, error) {
	if mergeBase(base, head) == base {
		return head.tree, nil
	}
	key := [2]string{base.sha, head.sha}
	if merged, known := n.merges[key]; known {
		return merged, nil
	}
	out, err := n.git(ctx, n.dir, "merge-tree", "--write-tree", base.sha, head.sha).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		out = nil
	} else if err != nil {
		return "", fmt.Errorf("merging with git, which must be 2.38 or later: %w", err)
	}
	n.merges[key] = string(bytes.TrimSpace(out))
	return n.merges[key], nil
}

// GitTime is how long the answers to git's requests have taken so far, all told.
func (s *Sim) GitTime() time.Duration { return time.Duration(s.gitTime.Load()) }

// serveGit speaks git's smart HTTP protocol, for fetching only.
func (s *Sim) serveGit(w http.ResponseWriter, req *http.Request) {
	defer func(began time.Time) { s.gitTime.Add(int64(time.Since(began))) }(time.Now())
	r, err := s.openForFetch(req)
	if err != nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, err.Error(), asRefusal(err).status)
		return
	}
	cmd := r.git(req.Context(), r.gitDir, "upload-pack", "--stateless-rpc", ".")
	protocol := req.Header.Get("Git-Protocol")
	cmd.Env, cmd.Stdout = append(cmd.Env, "GIT_PROTOCOL="+protocol), flushing{w}
	if req.Method == http.MethodGet {
		cmd.Args = append(cmd.Args, "--advertise-refs")
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		if !strings.Contains(protocol, "version=2") {
			_, _ = io.WriteString(w, "001e# service=git-upload-pack\n0000")
		}
	} else {
		wants, err := readFetchRequest(w, req)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		cmd.Stdin = bytes.NewReader(wants)
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
	}
	_ = cmd.Run() // git tells the client what went wrong, within the protocol
}

// flushing sends git's output on as it comes, so that an answer begins before its pack is ready.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	_ = http.NewResponseController(f.w).Flush() // a middleware may hold it back
	return n, err
}

func readFetchRequest(w http.ResponseWriter, req *http.Request) (wants []byte, err error) {
	body := req.Body
	if req.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(http.MaxBytesReader(w, body, maxRequestSize))
}

// openForFetch checks access, then writes out the refs, which otherwise live in memory.
func (s *Sim) openForFetch(req *http.Request) (*repo, error) {
	defer s.lock()()
	vars := mux.Vars(req)
	r := s.names[strings.ToLower(vars["owner"]+"/"+strings.TrimSuffix(vars["repo"], ".git"))]
	if secret := credential(req); secret != "" || r == nil || !r.public {
		t, err := s.authenticate(secret)
		if err != nil {
			return nil, err
		}
		if r == nil {
			return nil, errNotFound
		}
		if err := t.permits(r, "contents=read"); err != nil {
			return nil, err
		}
	}
	if req.Method == http.MethodGet && req.URL.Query().Get("service") != "git-upload-pack" {
		return nil, refuse(403, "Only fetching is supported")
	}
	var refs []byte
	for _, name := range slices.Sorted(maps.Keys(r.refs)) {
		if c := r.refs[name]; !c.synthetic() {
			refs = fmt.Appendf(refs, "%s %s\n", c.sha, name)
		}
	}
	return r, errors.Join(initBare(r.gitDir, r.defaultBranch), update(filepath.Join(r.gitDir, "packed-refs"), refs))
}
