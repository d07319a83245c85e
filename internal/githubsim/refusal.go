package githubsim

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// refusal is an error in GitHub's shape. Scenario methods return the same ones.
type refusal struct {
	Message string       `json:"message"`
	Errors  []fieldError `json:"errors,omitempty"`
	Docs    string       `json:"documentation_url"`
	Status  string       `json:"status"`

	status int
	header http.Header
}

type fieldError struct {
	Code    string `json:"code"`
	Message string `json:"message,omitempty"`
}

var (
	errNotFound  = refuse(404, "Not Found")
	errArchived  = refuse(403, "Repository was archived so is read-only.")
	errSuspended = refuse(403, "This installation has been suspended")
)

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{
		Message: fmt.Sprintf(format, args...), Docs: "https://docs.github.com/rest", Status: strconv.Itoa(status),
		status: status, header: http.Header{},
	}
}

func invalid(format string, args ...any) *refusal {
	r := refuse(422, "Validation Failed")
	r.Errors = []fieldError{{Code: "custom", Message: fmt.Sprintf(format, args...)}}
	return r
}

func (r *refusal) with(header, value string) *refusal {
	r.header.Set(header, value)
	return r
}

func (r *refusal) Error() string {
	return strings.Join(append([]string{r.Message}, mapped(r.Errors, func(e fieldError) string { return e.Message })...), ": ")
}

func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	return refuse(500, "%v", err)
}
