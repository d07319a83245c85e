package jobs

import (
	"strconv"
	"testing"
	"time"
)

func TestMemoryIsBoundedWhateverTheMarks(t *testing.T) {
	t.Parallel()
	now := time.Unix(1_800_000_000, 0)
	tests := map[string]struct {
		request func(i int) request
		most    int
	}{
		"one group":   {func(i int) request { return request{key: strconv.Itoa(i)} }, maxWindow},
		"one key":     {func(int) request { return request{key: "k"} }, marksPerKey * maxWindow},
		"all urgent":  {func(i int) request { return request{key: strconv.Itoa(i), urgent: true} }, 2 * marksPerKey * maxWindow},
		"many groups": {func(i int) request { return request{key: strconv.Itoa(i), group: strconv.Itoa(i)} }, maxGroups},
		"future":      {func(i int) request { return request{due: now.Add(time.Duration(i+1) * time.Second)} }, maxLater},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			a := newAgenda(1)
			for i := range 120_000 {
				r := tt.request(i)
				a.add(&mark{request: r, member: strconv.Itoa(1e6 + i), wake: r.due}, now)
			}
			if len(a.marks) != tt.most {
				t.Errorf("%d marks in memory, want %d", len(a.marks), tt.most)
			}
		})
	}
}

func TestANearMarkDisplacesTheFarthest(t *testing.T) {
	t.Parallel()
	now, a := time.Unix(1_800_000_000, 0), newAgenda(1)
	for i := range maxLater {
		a.add(&mark{member: strconv.Itoa(i), wake: now.Add(time.Hour)}, now)
	}
	a.add(&mark{request: request{key: "near"}, member: "near", wake: now.Add(time.Second)}, now)
	a.advance(now.Add(time.Second))
	if job := a.start(); job == nil || job.Key != "near" || !a.later.forgotUntil.Equal(now.Add(time.Hour)) {
		t.Errorf("started %+v, having forgotten marks until %v", job, a.later.forgotUntil)
	}
}

func TestTextThatIsNoMarkIsRefused(t *testing.T) {
	t.Parallel()
	for _, member := range []string{"", "     ", "1 0 0 t g k", "10 0 x t g k", "10 0 0 t %zz k", "10 0 0 t g"} {
		if m, err := parseMark(member); err == nil {
			t.Errorf("%q read as %+v", member, m.request)
		}
	}
}
