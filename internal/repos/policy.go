package repos

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/policy"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// Defaults is the server's policy, which each repository's file is laid over.
type Defaults struct {
	policy thread.Policy
	text   string
}

// ParseDefaults reads the server's policy from layers of YAML, each over the one before.
func ParseDefaults(layers ...string) (d Defaults, err error) {
	d.policy = thread.DefaultPolicy()
	for _, text := range layers {
		if d.policy, err = policy.Parse(d.policy, []byte(text)); err != nil {
			return d, err
		}
		d.text += text
	}
	return d, nil
}

// Alone is the policy of a repository without a file.
func (d Defaults) Alone() *Policy { return d.under(policyFile{}) }

// Read is a repository's policy as GitHub has it now, with nothing cached or stored.
func (d Defaults) Read(ctx context.Context, repo github.Repo) (*Policy, error) {
	file, err := readFile(ctx, repo)
	return d.under(file), err
}

// Policy is a repository's policy. With a Problem, it is the server's and passes nothing.
type Policy struct {
	thread.Policy
	Source  string // changes whenever the policy may have
	Problem string
}

// policyFile is the policy file as last read. An absent one is empty.
type policyFile struct {
	Current bool   `json:"current"`           // no push to the default branch has been heard of since
	Pushes  int    `json:"pushes,omitempty"`  // makes each such push fail the commit of a read that began before it
	Content string `json:"content,omitempty"` // base64, since it need not be UTF-8
	Problem string `json:"problem,omitempty"`
}

func (d Defaults) under(file policyFile) *Policy {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", d.text, file.Content, file.Problem))
	p := &Policy{Policy: d.policy, Source: hex.EncodeToString(sum[:6]), Problem: file.Problem}
	content, err := base64.StdEncoding.DecodeString(file.Content)
	if err == nil && len(content) > 0 {
		p.Policy, err = policy.Parse(d.policy, content)
	}
	if err != nil {
		p.Policy, p.Problem = d.policy, err.Error()
	}
	return p
}

// Policy is a repository's policy, with the record that it came from. It reads the file if the one in the record is
// not current. A failed read is an error, never the defaults.
func (s *Service) Policy(ctx context.Context, r *Repo) (*Policy, *Repo, error) {
	if r.File.Current {
		return r.policy, r, nil
	}
	// A burst of pull requests on a new repository shares one read, which none of them may cancel for the others.
	_, err, _ := s.reads.Do(key(r.ID), func() (any, error) {
		return s.change(context.WithoutCancel(ctx), r.ID, func(r *Repo) error {
			if r.File.Current {
				return nil
			}
			file, err := readFile(context.WithoutCancel(ctx), s.GitHub(r))
			file.Pushes = r.File.Pushes
			r.File = file
			return err
		})
	})
	if err != nil {
		return nil, nil, err
	}
	if r, err = s.Get(ctx, r.ID); err != nil {
		return nil, nil, err
	}
	return s.Policy(ctx, r)
}

func readFile(ctx context.Context, repo github.Repo) (policyFile, error) {
	content, err := repo.File(ctx, policy.Path, "", thread.MaxPolicyBytes)
	file := policyFile{Current: true, Content: base64.StdEncoding.EncodeToString(content)}
	switch {
	case errors.Is(err, github.ErrTooLarge):
		file.Problem = fmt.Sprintf("the file is larger than %d KB", thread.MaxPolicyBytes>>10)
	case errors.Is(err, github.ErrNotFile):
		file.Problem = "it is not a regular file"
	case err != nil && !errors.Is(err, github.ErrNotFound):
		return policyFile{}, fmt.Errorf("read %s: %w", policy.Path, err)
	}
	return file, nil
}

// DefaultBranchMoved has the policy file read again, by a job or by the next round to start.
func (s *Service) DefaultBranchMoved(ctx context.Context, id int64) error {
	_, err := s.change(ctx, id, func(r *Repo) error {
		if r.version != 0 {
			r.File.Current = false
			r.File.Pushes++
		}
		return nil
	})
	return err
}

// AdoptDefaults has every thread look again if the server's policy is not the one that it last started with.
func (s *Service) AdoptDefaults(ctx context.Context) error {
	const key = "server-policy"
	source := s.defaults.Alone().Source
	last, _, err := store.Load[string](ctx, s.store, key)
	if err != nil || last == source {
		return err
	}
	c := &store.Commit{}
	c.Add(jobs.Mark(jobs.Refresh, "", jobs.Everything, s.store.Now()))
	if err := c.Save(key, source); err != nil {
		return err
	}
	return s.store.Commit(ctx, c)
}
