package redis_test

import (
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/store/storetest"
)

func TestBadURLIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	server := storetest.StartRedis(t)
	for url, cause := range map[string]string{
		"redis://HOST/hunter2@HOST":                    "percent-encoded",
		"redis://:hunter2%@HOST":                       "percent-encoded",
		"redis+sentinel://HOST?password=a&hunter2":     "percent-encoded",
		"redis://:hunter2@HOST?colour=red":             "unexpected option: colour",
		"redis://:hunter2@HOST/first":                  "invalid database number",
		"redis+sentinel://:hunter2@HOST":               "master_name",
		"redis+cluster://:hunter2@HOST?read_only=true": "must read from the primary",
		"redis+ring://:hunter2@HOST":                   "not valid",
		"http://:hunter2@HOST":                         "not valid",
		"HOST":                                         "not valid",
		"redis://HOST?ca_file=ca.pem":                  "no TLS",
		"rediss://HOST?ca_file=absent.pem":             "absent.pem",
		"rediss://HOST?ca_file=commit.lua":             "no PEM certificate",
	} {
		_, err := open(t, strings.ReplaceAll(url, "HOST", server.Addr), false)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no password", url, err, cause)
		}
	}
}
