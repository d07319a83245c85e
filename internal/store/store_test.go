package store_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

func TestRecordsStartWithTheirFormat(t *testing.T) {
	t.Parallel()
	value, err := store.Encode([]string{"<a>"})
	if string(value) != "\x01[\"<a>\"]" || err != nil {
		t.Fatalf("Encode = %q, %v", value, err)
	}
	var got []string
	if err := store.Decode(value, &got); err != nil || !slices.Equal(got, []string{"<a>"}) {
		t.Errorf("Decode = %q, %v", got, err)
	}
	for value, cause := range map[string]string{"": "format 1", "\x02[]": "later release", "\x01[": "decode *[]string"} {
		if err := store.Decode([]byte(value), &got); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Decode(%q) = %v, want %q", value, err, cause)
		}
	}
}

func TestSaveAddsNothingThatCannotBeEncoded(t *testing.T) {
	t.Parallel()
	var c store.Commit
	if err := c.Save("k", make(chan int)); err == nil || len(c.Puts) > 0 {
		t.Errorf("got %v and puts %v", err, c.Puts)
	}
}

func TestReindexTouchesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	gone, kept, added := store.Entry{Index: "i", Member: "a"}, store.Entry{Index: "i", Member: "b"}, store.Entry{Index: "j", Member: "a"}
	var c store.Commit
	c.Reindex([]store.Entry{gone, kept}, []store.Entry{kept, added})
	if !slices.Equal(c.Removes, []store.Entry{gone}) || !slices.Equal(c.Adds, []store.Entry{added}) {
		t.Errorf("removes %v, adds %v", c.Removes, c.Adds)
	}
}

func TestRetryRepeatsOnlyConflicts(t *testing.T) {
	t.Parallel()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	conflict := fmt.Errorf("k: %w", store.ErrConflict)
	for _, c := range []struct {
		ctx      context.Context
		attempts []error
		want     error
	}{
		{t.Context(), []error{conflict, conflict, nil}, nil},
		{t.Context(), []error{conflict, store.ErrUnavailable}, store.ErrUnavailable},
		{cancelled, []error{conflict}, context.Canceled},
	} {
		made := 0
		err := store.Retry(c.ctx, func() error { made++; return c.attempts[made-1] })
		if !errors.Is(err, c.want) || made != len(c.attempts) {
			t.Errorf("%v: got %v after %d attempts", c.attempts, err, made)
		}
	}
}

func TestValidateNamesTheFault(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("k", store.MaxKeyBytes)
	for _, c := range []struct {
		commit store.Commit
		cause  string
	}{
		{store.Commit{Puts: []store.Put{{Key: "k"}}}, "is empty"},
		{store.Commit{Puts: []store.Put{{Value: []byte("v")}}}, "1 to 32000 bytes"},
		{store.Commit{Locks: []turnlock.Op{turnlock.Fence(long+"k", "t")}}, "1 to 32000 bytes"},
		{store.Commit{Locks: []turnlock.Op{turnlock.Renew("k", "t", 0)}}, "must last some time"},
		{store.Commit{Locks: []turnlock.Op{{Key: "k"}}}, "no known action"},
		{store.Commit{Adds: []store.Entry{{Index: "a\x00b"}}}, "without NUL"},
		{store.Commit{Removes: []store.Entry{{Index: "i", Member: long}}}, "at most 32000 bytes"},
	} {
		if err := c.commit.Validate(); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
	}
}
