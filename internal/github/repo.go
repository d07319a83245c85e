package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"
)

// Repo makes calls on one repository, as one installation.
type Repo struct {
	app          *App
	installation int64
	id           int64
	name         string
}

// Repo costs nothing and calls nobody. An old name is followed to the new one. id may be 0 while it is not known;
// otherwise a repository that has since taken the name is ErrNotFound to Info and to every read of pull requests.
func (a *App) Repo(installation, id int64, fullName string) Repo {
	return Repo{app: a, installation: installation, id: id, name: fullName}
}

// RepoInfo describes a repository.
type RepoInfo struct {
	ID            int64  `json:"id"`
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
	Private       bool   `json:"private"`
	Archived      bool   `json:"archived"`
}

// User is a person or a bot.
type User struct {
	Login string
	Bot   bool
}

type userJSON struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

func (u userJSON) user() User { return User{Login: u.Login, Bot: u.Type == "Bot"} }

// Info reads the repository.
func (r Repo) Info(ctx context.Context) (RepoInfo, error) {
	info, err := get[RepoInfo](ctx, r.client(), r.path(""))
	if err != nil {
		return RepoInfo{}, err
	}
	return info, r.checkID(info.ID)
}

// BotLogin is the App's BotLogin.
func (r Repo) BotLogin(ctx context.Context) (string, error) { return r.app.BotLogin(ctx) }

// CanWrite says whether login has write access or more.
func (r Repo) CanWrite(ctx context.Context, login string) (bool, error) {
	access, err := get[struct {
		Permission string `json:"permission"`
	}](ctx, r.client(), r.path("/collaborators/%s/permission", escapeSegment(login)))
	if errors.Is(err, ErrNotFound) {
		return false, r.Visible(ctx)
	}
	return err == nil && (access.Permission == "write" || access.Permission == "admin"), err
}

// Visible is ErrRepoGone unless the name still leads to the repository. It tells what a 404 meant, since GitHub also
// gives one for all of a repository that the App cannot see. Its error is never ErrNotFound.
func (r Repo) Visible(ctx context.Context) error {
	_, err := r.Info(ctx)
	if errors.Is(err, ErrNotFound) {
		return unsentError{fmt.Errorf("%s: %w", r.name, ErrRepoGone)}
	}
	return err
}

// ErrRepoGone is a repository that was deleted or taken out of the installation, from a call whose ErrNotFound would
// have been mistaken for a missing file, branch or person.
var ErrRepoGone = errors.New("the installation cannot see the repository")

func (r Repo) checkID(id int64) error {
	if r.id != 0 && id != r.id {
		return fmt.Errorf("repository %d is %w: %s is now repository %d", r.id, ErrNotFound, r.name, id)
	}
	return nil
}

func (r Repo) client() *client { return r.app.installation(r.installation) }

func (r Repo) path(format string, args ...any) string {
	return "repos/" + escapePath(r.name) + fmt.Sprintf(format, args...)
}

// write sends body and, unless out is nil, decodes the answer into it.
func (r Repo) write(ctx context.Context, method, path string, body, out any) error {
	var read func([]byte) error
	if out != nil {
		read = into(out)
	}
	_, err := r.client().do(ctx, request{method: method, path: path, body: body}, read)
	return err
}

// create posts body and returns the id of what it made.
func (r Repo) create(ctx context.Context, path string, body any) (int64, error) {
	var made struct {
		ID int64 `json:"id"`
	}
	err := r.write(ctx, http.MethodPost, path, body, &made)
	return made.ID, err
}

// tell is create for words about a pull request. A write goes by name, so it first makes sure that the name has not
// passed to another repository, whose pull request of that number would get them.
func (r Repo) tell(ctx context.Context, path string, body any) (int64, error) {
	if err := r.Visible(ctx); err != nil {
		return 0, unsentError{err}
	}
	return r.create(ctx, path, body)
}

// escapePath escapes a name whose slashes are to stay.
func escapePath(name string) string {
	return strings.Join(each(strings.Split(name, "/"), escapeSegment), "/")
}

// escapeSegment keeps even "." and ".." from being read as steps of the path.
func escapeSegment(segment string) string {
	if segment == "." || segment == ".." {
		return strings.Repeat("%252E", len(segment))
	}
	return url.PathEscape(segment)
}

// maxText is the most bytes that any of GitHub's text fields is sure to take.
const maxText = 65535

// clip cuts text to limit bytes, between characters. It is a last resort: a text that was refused for its length
// would be refused for ever.
func clip(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if len(text) <= limit {
		return text
	}
	const ellipsis = "…"
	end := limit - len(ellipsis)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}
