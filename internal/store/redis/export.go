package redis

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/conclave/conclave/internal/store"
)

const (
	pageSize = 200
	// exportPatience is how long Redis keeps an export's state after its last step, should its process die.
	exportPatience = 10 * time.Minute
)

// KEYS: the set of exports, this export. ARGV: seconds to keep it. Returns 1.
var beginExportScript = newScript(`#!lua flags=allow-oom
redis.call('SADD', KEYS[1], KEYS[2])
redis.call('HSET', KEYS[2], 'begun', '')
return redis.call('EXPIRE', KEYS[2], ARGV[1])`)

// SCAN, as a script so that a Cluster runs it where our keys are. KEYS: any two of them, one absent, which a Cluster
// refuses while they are spread over two nodes. ARGV: cursor, pattern, count. Returns what SCAN does.
var scanScript = newScript(`#!lua flags=no-writes
return redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', ARGV[3])`)

// export reads the store, page by page, as it was when the export began. From then on each commit first copies what
// it will change into the export's hash. So an item that is not in the hash after it was read has not changed, and
// the hash has all the others.
//
// An item is named by its record's key, or by its index's key, NUL and its member.
type export struct {
	*Store
	key     string
	renewed time.Time
	seen    map[[16]byte]struct{} // digests of the names yielded, since a scan may repeat itself
}

// Export implements [store.Store].
func (s *Store) Export(ctx context.Context, record func(string, []byte) error, entry func(store.Entry) error) error {
	e := &export{Store: s, key: exportPrefix + rand.Text(), seen: map[[16]byte]struct{}{}}
	if _, err := s.pipeline.eval(ctx, beginExportScript, []string{exportsKey, e.key}, int(exportPatience.Seconds())); err != nil {
		return err
	}
	defer s.number(context.WithoutCancel(ctx), "unlink", e.key) //nolint:errcheck // failing that, it expires

	if err := e.walk(ctx, recordPrefix, e.records, func(key, stored string) error {
		return record(key, decodeRecord(stored).Value)
	}); err != nil {
		return err
	}
	return e.walk(ctx, indexPrefix, e.entries, func(name, _ string) error {
		index, member, _ := strings.Cut(name, "\x00")
		return entry(store.Entry{Index: index, Member: member})
	})
}

// yield takes an item and its value, which is empty if the item is not there.
type yield func(name, value string) error

// walk yields, once each, the items under a prefix: first those that read finds unchanged, then the others.
func (e *export) walk(ctx context.Context, kind string, read func(context.Context, []string, yield) error, out yield) error {
	clear(e.seen)
	once := func(name, value string) error {
		digest := sha256.Sum256([]byte(name))
		if _, seen := e.seen[[16]byte(digest[:])]; seen || value == "" {
			return nil
		}
		e.seen[[16]byte(digest[:])] = struct{}{}
		return out(strings.TrimPrefix(name, kind), value)
	}
	if err := e.scan(ctx, kind+"*", func(keys []string) error { return read(ctx, keys, once) }); err != nil {
		return err
	}
	for cursor := uint64(0); ; {
		cmd := goredis.NewScanCmd(ctx, nil, "hscan", e.key, cursor, "match", kind+"*", "count", pageSize)
		if err := e.pipeline.do(ctx, cmd); err != nil {
			return err
		}
		if err := e.renew(ctx); err != nil {
			return err
		}
		pairs, next := cmd.Val()
		for i := 0; i < len(pairs); i += 2 {
			if err := once(pairs[i], pairs[i+1]); err != nil {
				return err
			}
		}
		if cursor = next; cursor == 0 {
			return nil
		}
	}
}

func (e *export) records(ctx context.Context, keys []string, out yield) error {
	stored, err := e.values(ctx, []any{"mget"}, keys)
	if err != nil {
		return err
	}
	return e.unchanged(ctx, keys, func(i int) error { return out(keys[i], text(stored[i])) })
}

func (e *export) entries(ctx context.Context, keys []string, out yield) error {
	for _, key := range keys {
		for low := "-"; low != ""; {
			members, err := e.members(ctx, strings.TrimPrefix(key, indexPrefix), low, "+", false, pageSize)
			if err != nil {
				return err
			}
			if low = ""; len(members) == pageSize {
				low = "(" + members[pageSize-1]
			}
			names := make([]string, len(members))
			for i, member := range members {
				names[i] = key + "\x00" + member
			}
			if err := e.unchanged(ctx, names, func(i int) error { return out(names[i], "0") }); err != nil {
				return err
			}
		}
	}
	return nil
}

// unchanged calls each for those of the names, just read, that no commit has touched since the export began.
func (e *export) unchanged(ctx context.Context, names []string, each func(i int) error) error {
	kept, err := e.values(ctx, []any{"hmget", e.key, "begun"}, names)
	if err != nil {
		return err
	}
	if kept[0] == nil {
		return errExportLost
	}
	for i, old := range kept[1:] {
		if old != nil {
			continue
		}
		if err := each(i); err != nil {
			return err
		}
	}
	if time.Since(e.renewed) < exportPatience/10 {
		return nil
	}
	return e.renew(ctx)
}

// values runs a command that answers with a string or nil for each of names.
func (e *export) values(ctx context.Context, words []any, names []string) ([]any, error) {
	for _, name := range names {
		words = append(words, name)
	}
	cmd := goredis.NewSliceCmd(ctx, words...)
	if err := e.pipeline.do(ctx, cmd); err != nil {
		return nil, err
	}
	return cmd.Val(), nil
}

var errExportLost = fmt.Errorf("%w: Redis has forgotten the export, after a failover or a pause of %s; start it again",
	store.ErrUnavailable, exportPatience)

func (e *export) renew(ctx context.Context) error {
	e.renewed = time.Now()
	found, err := e.number(ctx, "expire", e.key, int(exportPatience.Seconds()))
	if err == nil && found == 0 {
		return errExportLost
	}
	return err
}

// scan calls page with the keys that match, some perhaps twice, never with none.
func (s *Store) scan(ctx context.Context, pattern string, page func(keys []string) error) error {
	for cursor := "0"; ; {
		reply, err := s.pipeline.eval(ctx, scanScript, []string{headKey, absentKey}, cursor, pattern, pageSize)
		if err != nil {
			return err
		}
		parts := list(reply.Val())
		var keys []string
		for _, key := range list(parts[1]) {
			keys = append(keys, text(key))
		}
		if len(keys) > 0 {
			if err := page(keys); err != nil {
				return err
			}
		}
		if cursor = text(parts[0]); cursor == "0" {
			return nil
		}
	}
}

// Empty implements [store.Store].
func (s *Store) Empty(ctx context.Context) (bool, error) {
	err := s.scan(ctx, prefix+"[ri]:*", func([]string) error { return store.ErrNotEmpty })
	if errors.Is(err, store.ErrNotEmpty) {
		return false, nil
	}
	return err == nil, err
}
