package app

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/setup"
)

// reader gathers every bad value, so that one start names them all.
type reader struct {
	getenv   func(string) string
	problems []error
	// What setup has stored: secrets by variable, and the policy under the operator's own.
	stored       map[string]string
	storedPolicy string
}

func (r *reader) check(name string, err error) {
	if err != nil {
		r.problems = append(r.problems, fmt.Errorf("%s: %w", name, err))
	}
}

func (r *reader) valueOrFile(name, value, file string) string {
	if file == "" {
		return value
	}
	content, err := os.ReadFile(file) //nolint:gosec // the operator names the file
	if err == nil && value != "" {
		err = fmt.Errorf("is set, and so is %s; keep one", name)
	}
	r.check(name+"_FILE", err)
	return string(content)
}

// secret refuses an empty file, which would otherwise pass for no secret and so switch a feature off.
func (r *reader) secret(name string) string {
	file, problems := r.getenv(name+"_FILE"), len(r.problems)
	value := strings.TrimSpace(strings.TrimPrefix(r.valueOrFile(name, r.getenv(name), file), "\uFEFF"))
	if file != "" && value == "" && len(r.problems) == problems {
		r.check(name+"_FILE", fmt.Errorf("%s is empty", file))
	}
	return cmp.Or(value, r.stored[name])
}

func (r *reader) duration(name, value string) time.Duration {
	d, err := time.ParseDuration(strings.TrimSpace(value))
	if err != nil || d < time.Second {
		r.check(name, fmt.Errorf("%q must be a duration of at least 1s, such as 90s or 15m", value))
	}
	return d
}

func (r *reader) number(name, value string, least int64) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
	if err != nil || n < least {
		r.check(name, fmt.Errorf("%q must be a whole number from %d", value, least))
	}
	return n
}

func (r *reader) boolean(name, value string) bool {
	on, err := strconv.ParseBool(cmp.Or(value, "false"))
	if err != nil {
		r.check(name, fmt.Errorf("%q must be true or false", value))
	}
	return on
}

func (r *reader) address(name, value string) string {
	_, port, err := net.SplitHostPort(value)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil && value != "" {
		r.check(name, fmt.Errorf("%q must be HOST:PORT, such as 127.0.0.1:8080", value))
	}
	return value
}

func (r *reader) publicURL(value string) string {
	public, err := setup.PublicURL(value)
	r.check("CONCLAVE_PUBLIC_URL", err)
	return public
}
