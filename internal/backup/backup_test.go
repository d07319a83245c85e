package backup_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/backup"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
)

// filled is a store with several batches of records, and with every byte that JSON might mend.
func filled(t *testing.T) store.Store {
	s, c := storetest.Bolt(t), &store.Commit{}
	odd := []string{"\x01{ \"a\" : 1.0,\n\"a\":\"<\\u00e9>\"}", "\xff\x00\xc3", "\u2028\ufffd\r\n", `{"base64":"AA=="}`, "null"}
	for _, text := range odd {
		c.Put(text, []byte(text))
		c.Add(store.Entry{Index: "odd", Member: text})
	}
	for i := range 2500 {
		c.Put(fmt.Sprint("record/", i), fmt.Append(nil, "value ", i))
		c.Add(store.Entry{Index: fmt.Sprint("index/", i%3), Member: fmt.Sprint(i)})
	}
	c.Put("large", bytes.Repeat([]byte("long "), 1<<15))
	c.Add(store.Entry{Index: "with an empty member"})
	simtest.OK(t, s.Commit(t.Context(), c))
	return s
}

func contents(t *testing.T, s store.Store) map[string]string {
	all := map[string]string{}
	simtest.OK(t, s.Export(t.Context(),
		func(key string, value []byte) error { all[key] = string(value); return nil },
		func(e store.Entry) error { all["entry "+e.Index+" "+e.Member] = ""; return nil }))
	return all
}

func exported(t *testing.T, s store.Store) []byte {
	var file bytes.Buffer
	simtest.OK(t, backup.Write(t.Context(), &file, s, "v1"))
	return file.Bytes()
}

func load(t *testing.T, file []byte, s store.Store) error {
	_, err := backup.Read(t.Context(), bytes.NewReader(file), s)
	return err
}

func TestEveryByteSurvivesTheWayToRedisAndBack(t *testing.T) {
	t.Parallel()
	first, redis, last := filled(t), storetest.Redis(t), storetest.Bolt(t)
	simtest.OK(t, load(t, exported(t, first), redis))
	simtest.OK(t, load(t, exported(t, redis), last))
	if diff := cmp.Diff(contents(t, first), contents(t, last)); diff != "" {
		t.Errorf("%.2000s", diff)
	}
	if err := load(t, exported(t, first), last); !errors.Is(err, store.ErrNotEmpty) || backup.CheckWhole(t.Context(), last) != nil {
		t.Errorf("a second import: %v", err)
	}
}

func zipped(text string) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return file.Bytes()
}

func TestABadFileIsNamedAndWritesNothing(t *testing.T) {
	t.Parallel()
	good, s := exported(t, filled(t)), storetest.Bolt(t)
	unzipped, err := gzip.NewReader(bytes.NewReader(good))
	simtest.OK(t, err)
	plain, err := io.ReadAll(unzipped)
	simtest.OK(t, err)
	text := string(plain)
	edited := func(old, next string) []byte { return zipped(strings.Replace(text, old, next, 1)) }
	flipped := slices.Clone(good)
	flipped[len(good)-6] ^= 1

	for name, tt := range map[string]struct {
		file []byte
		want error
	}{
		"empty":                   {nil, backup.ErrForeign},
		"unpacked":                {plain, backup.ErrForeign},
		"another archive":         {zipped("README\x00\x00"), backup.ErrForeign},
		"other JSON":              {zipped(`{"format":1}` + "\n"), backup.ErrForeign},
		"a later format":          {edited(`"format":1`, `"format":2`), backup.ErrLater},
		"cut in its header":       {good[:20], backup.ErrCut},
		"cut in half":             {good[:len(good)/2], backup.ErrCut},
		"without its last byte":   {good[:len(good)-1], backup.ErrCut},
		"without its last line":   {zipped(text[:strings.LastIndex(text, `{"end"`)]), backup.ErrCut},
		"a changed value":         {edited("value 2499", "value 2498"), backup.ErrDamaged},
		"a line missing":          {edited(`{"index":"with an empty member"}`+"\n", ""), backup.ErrDamaged},
		"a line that is no JSON":  {edited(`{"key":"large"`, "{{"), backup.ErrDamaged},
		"a record without value":  {edited(`"value 7"`, `""`), backup.ErrDamaged},
		"a flipped bit":           {flipped, backup.ErrDamaged},
		"two backups, one a tail": {slices.Concat(good, good), backup.ErrDamaged},
	} {
		err := load(t, tt.file, s)
		if empty, _ := s.Empty(t.Context()); !errors.Is(err, tt.want) || !empty {
			t.Errorf("%s: got %v, want %v; the store is empty: %t", name, err, tt.want, empty)
		}
	}
}

// failing is a store that breaks down after some commits, and half-way through an export.
type failing struct {
	store.Store
	commits int
}

func (f *failing) Commit(ctx context.Context, c *store.Commit) error {
	if f.commits--; f.commits < 0 {
		return store.ErrUnavailable
	}
	return f.Store.Commit(ctx, c)
}

func (f *failing) Export(ctx context.Context, record func(string, []byte) error, _ func(store.Entry) error) error {
	return f.Store.Export(ctx, record, func(store.Entry) error { return store.ErrUnavailable })
}

func TestAnInterruptedImportIsMarkedAndReplacedByTheNext(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s store.Store) {
		err := load(t, exported(t, filled(t)), &failing{s, 6})
		if !errors.Is(err, store.ErrUnavailable) || !errors.Is(backup.CheckWhole(t.Context(), s), backup.ErrInterrupted) {
			t.Fatalf("the import gave %v, and the store %v", err, backup.CheckWhole(t.Context(), s))
		}
		other := storetest.Bolt(t)
		simtest.OK(t, other.Commit(t.Context(), &store.Commit{Puts: []store.Put{{Key: "only", Value: []byte("this")}}}))
		simtest.OK(t, load(t, exported(t, other), s))
		if diff := cmp.Diff(contents(t, other), contents(t, s)); diff != "" {
			t.Errorf("%.2000s", diff)
		}
	})
}

func TestAnExportThatFailsIsNoBackup(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	failure := backup.Write(t.Context(), &file, &failing{Store: filled(t)}, "v1")
	if _, err := backup.Verify(&file); failure == nil || !errors.Is(err, backup.ErrCut) {
		t.Errorf("the export gave %v, and its file %v", failure, err)
	}
}
