package app_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/internal/testbed"
)

func TestProfilesAreServedOnlyWhenAskedAndOnlyOnTheMetricsAddress(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]int{"": http.StatusNotFound, "true": http.StatusOK} {
		address := fmt.Sprint("127.0.0.1:", storetest.FreePort(t))
		b := testbed.Start(t, testbed.Options{Tune: func(s *app.Settings) { s.MetricsListen, s.Profiling = address, setting }})
		if status, _ := get(t, "http://"+address+"/debug/pprof/heap", ""); status != want {
			t.Errorf("with %q the metrics address answered %d, want %d", setting, status, want)
		}
		if status, _ := get(t, b.URL+"/debug/pprof/heap", testbed.AdminToken); status != http.StatusNotFound {
			t.Errorf("with %q the main port answered %d", setting, status)
		}
	}
}
