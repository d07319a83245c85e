package rig_test

import (
	"context"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/webhook"
)

type inbox chan *webhook.Delivery

func (in inbox) Put(_ context.Context, d *webhook.Delivery) error {
	in <- d
	return nil
}

func TestDeliveriesAreDistinctSignedAndOfGitHubsSize(t *testing.T) {
	const n = 400
	got, sizes := make(inbox, n), make([]int, n)
	server := httptest.NewServer(webhook.Handler(rig.Secret, got))
	defer server.Close()
	err := rig.Deliver(t.Context(), server.Listener.Addr().String(), n, func(i int) []byte {
		delivery := rig.Pull{Index: i, Pushes: 1}.Delivery("synchronize")
		sizes[i] = len(delivery)
		return delivery
	})
	if err != nil {
		t.Fatal(err)
	}
	close(got)
	pulls := map[rig.Pull]bool{}
	for d := range got {
		pull := rig.PullAt(d.Pull.HeadSHA)
		if pulls[pull] = true; pull.Repo() != d.Repo.FullName || pull.Pushes != 1 {
			t.Errorf("%s at %s reads as %+v", d.Repo.FullName, d.Pull.HeadSHA, pull)
		}
	}
	slices.Sort(sizes)
	if len(pulls) != n || sizes[n/2]>>10 < 23 || sizes[n/2]>>10 > 25 || sizes[n-1]-sizes[0] < 5<<10 {
		t.Errorf("%d pull requests, of %d to %d bytes and %d at the median", len(pulls), sizes[0], sizes[n-1], sizes[n/2])
	}
}
