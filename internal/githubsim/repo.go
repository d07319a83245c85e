package githubsim

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// RepoOptions describe a new repository. Only Name is needed.
type RepoOptions struct {
	Name           string // "acme/shop"
	ID             int64
	InstallationID int64
	DefaultBranch  string // "main"
	Files          Files  // of the first commit; a README if nil
	Public         bool
	MergeQueue     bool // a ruleset requires a merge queue on the default branch
}

type repo struct {
	*network
	id                                int64
	owner                             User
	name, site, gitDir, defaultBranch string
	public, archived, deleted         bool
	mergeQueue                        bool
	created, updated, pushed          time.Time
	parent                            *repo
	installation                      *installation
	roles                             map[string]string
	refs                              map[string]*commit
	issues                            map[int]*issue
	comments                          []*Comment
	queue                             []MergeGroup
	lastNumber                        int
	pulls                             map[int]*pull
	pullsFrom                         map[string][]*pull  // by head branch, in this repository or its parent
	pullsWith                         map[*commit][]*pull // those that have ever held a commit
	listings                          map[string][]*pull  // sorted lists, until the next change
	checks                            map[string]*commitChecks
	runs                              map[int64]*CheckRun
}

// Repo is a repository as one person acts on it: Developer, unless As says otherwise.
type Repo struct {
	sim   *Sim
	repo  *repo
	actor string
}

var fullName = regexp.MustCompile(`^(\w[\w-]*)/([\w.-]+)$`)

// CreateRepo makes a private repository with one commit, and gives it to the App.
func (s *Sim) CreateRepo(opts RepoOptions) (*Repo, error) {
	defer s.lock()()
	dir := filepath.Join(s.dir, strconv.FormatInt(s.nextID(), 10))
	n := &network{dir: dir, commits: map[string]*commit{}, diffs: map[[2]string]*diff{}, merges: map[[2]string]string{}}
	opts.DefaultBranch = cmp.Or(opts.DefaultBranch, "main")
	if opts.Files == nil {
		opts.Files = Files{"README.md": "# " + opts.Name + "\n"}
	}
	first, err := s.commitChange(n, nil, Change{Message: "Initial commit", Files: opts.Files}, Maintainer)
	if err := cmp.Or(err, initBare(dir, opts.DefaultBranch)); err != nil {
		return nil, fmt.Errorf("creating %s: %w", opts.Name, err)
	}
	r, err := s.addRepo(opts, n)
	if err != nil {
		return nil, fmt.Errorf("creating %s: %w", opts.Name, err)
	}
	r.refs[branchRef(r.defaultBranch)] = first
	s.install(r, opts.InstallationID, Maintainer)
	return &Repo{s, r, Developer}, nil
}

func (s *Sim) addRepo(opts RepoOptions, n *network) (*repo, error) {
	r := &repo{
		network: n, id: cmp.Or(opts.ID, s.nextID()), site: s.url, defaultBranch: opts.DefaultBranch, public: opts.Public,
		mergeQueue: opts.MergeQueue, created: s.stamp(), pushed: s.stamp(),
		gitDir: filepath.Join(s.dir, strconv.FormatInt(s.nextID(), 10)),
		roles:  map[string]string{Developer: "write", Maintainer: "admin"},
		refs:   map[string]*commit{}, pulls: map[int]*pull{}, pullsFrom: map[string][]*pull{}, pullsWith: map[*commit][]*pull{},
		issues: map[int]*issue{}, listings: map[string][]*pull{}, checks: map[string]*commitChecks{}, runs: map[int64]*CheckRun{},
	}
	if s.repos[r.id] != nil {
		return nil, invalid("the id %d is taken", r.id)
	}
	if err := s.nameRepo(r, opts.Name); err != nil {
		return nil, err
	}
	s.repos[r.id] = r
	return r, nil
}

// nameRepo leaves any former name as a redirect, until another repository takes it.
func (s *Sim) nameRepo(r *repo, name string) error {
	parts := fullName.FindStringSubmatch(name)
	if parts == nil {
		return invalid("%q is not of the form owner/name", name)
	}
	if other := s.names[strings.ToLower(name)]; other != nil && other != r && strings.EqualFold(other.fullName(), name) {
		return invalid("the name %s is taken", name)
	}
	r.owner, r.name, r.updated, s.names[strings.ToLower(name)] = s.user(parts[1]), parts[2], s.stamp(), r
	return nil
}

// fork returns a person's fork, made on first use.
func (s *Sim) fork(r *repo, login string) (*repo, error) {
	name := login + "/" + r.name
	if f := s.names[strings.ToLower(name)]; f != nil && f.parent == r {
		return f, nil
	}
	f, err := s.addRepo(RepoOptions{Name: name, DefaultBranch: r.defaultBranch, Public: r.public}, r.network)
	if err == nil {
		f.parent, f.refs[branchRef(r.defaultBranch)] = r, r.branch(r.defaultBranch)
	}
	return f, err
}

// As returns the same repository with another person acting. Scenarios are trusted: the person's role is not checked.
func (h *Repo) As(login string) *Repo { return &Repo{h.sim, h.repo, login} }

// ID never changes.
func (h *Repo) ID() int64 { return h.repo.id }

// Info is the repository as the API shows it now.
func (h *Repo) Info() RepoInfo {
	defer h.sim.lock()()
	return *h.repo.info()
}

// act runs a scenario's action under the lock.
func (h *Repo) act(action func() error) error {
	defer h.sim.lock()()
	var err error = errNotFound
	if !h.repo.deleted {
		err = action()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", h.repo.fullName(), err)
	}
	return nil
}

// edit is act for what an archived repository refuses.
func (h *Repo) edit(action func() error) error {
	return h.act(func() error {
		if h.repo.archived {
			return errArchived
		}
		return action()
	})
}
