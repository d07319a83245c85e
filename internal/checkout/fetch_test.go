package checkout_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/gittest"
)

func gitOutput(ctx context.Context, origin *gittest.Repo, stdin []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin = origin.Dir, bytes.NewReader(stdin)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_PROTOCOL=version=2"}
	return cmd.Output()
}

// serve is git's own server, as it runs behind HTTP.
func serve(origin *gittest.Repo) checkout.Remote {
	return func(ctx context.Context, request []byte) (io.ReadCloser, error) {
		answer, err := gitOutput(ctx, origin, request, "upload-pack", "--stateless-rpc", ".")
		if len(answer) > 0 {
			err = nil // the answer says what is wrong
		}
		return io.NopCloser(bytes.NewReader(answer)), err
	}
}

func answering(answer io.Reader) checkout.Remote {
	return func(context.Context, []byte) (io.ReadCloser, error) { return io.NopCloser(answer), nil }
}

var errOffline = errors.New("the server was called")

func offline(context.Context, []byte) (io.ReadCloser, error) { return nil, errOffline }

func packet(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }

// objectsIn reads the count in the header of an answer's pack, however that is cut into packets.
func objectsIn(answer []byte) uint32 {
	var pack []byte
	for answer = answer[len(packet("packfile\n")):]; len(pack) < 12; {
		length := must(strconv.ParseUint(string(answer[:4]), 16, 16))
		pack, answer = append(pack, answer[5:length]...), answer[length:]
	}
	return binary.BigEndian.Uint32(pack[8:])
}

func fetch(tb testing.TB, m *checkout.Mirror, remote checkout.Remote, commits ...string) {
	tb.Helper()
	if err := m.Fetch(tb.Context(), remote, commits...); err != nil {
		tb.Fatal(err)
	}
}

func inMirrors(cache, pattern string) []string {
	return must(filepath.Glob(filepath.Join(cache, "mirrors", pattern)))
}

func TestFetchGetsOnlyWhatIsNewInOneRequest(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		origin, cache := gittest.New(t, "--object-format="+format), t.TempDir()
		oldest := origin.Commit(files{"a": "0", "same": "same"})
		first := origin.Commit(files{"a": "1"})
		var sent []uint32
		counting := func(ctx context.Context, request []byte) (io.ReadCloser, error) {
			answer := must(io.ReadAll(must(serve(origin)(ctx, request))))
			sent = append(sent, objectsIn(answer))
			return io.NopCloser(bytes.NewReader(answer)), nil
		}
		fetch(t, checkout.Open(cache, "server", "Acme/Shop"), counting, first)
		m := checkout.Open(cache, "server", "acme/shop")
		fetch(t, m, offline, first, first)
		second := origin.Commit(files{"a": "2"})
		fetch(t, m, counting, second, first)
		fetch(t, m, counting, oldest)
		fetch(t, m, offline, oldest, second, first)
		if got := fmt.Sprint(sent); got != "[7 3 0]" {
			t.Errorf("%s: the requests brought %s objects", format, got)
		}
		holds(t, open(t, m, second), files{"a": "2", "same": "same"})
	}
}

func TestFetchAfterTheServerHasLostWhatTheMirrorHas(t *testing.T) {
	t.Parallel()
	before, after := gittest.New(t), gittest.New(t)
	m := mirrorOf(t, before, before.Commit(files{"a": "1"}))
	head := after.Commit(files{"a": "1", "b": "2"})
	fetch(t, m, serve(after), head)
	holds(t, open(t, m, head), files{"a": "1", "b": "2"})
}

func TestFetchTakesOnlyFullSHAs(t *testing.T) {
	t.Parallel()
	m := checkout.Open(t.TempDir(), "server", "../../escape")
	for _, name := range []string{"main", "--all", "", strings.Repeat("a", 40) + "\n"} {
		if err := m.Fetch(t.Context(), offline, name); err == nil || !strings.Contains(err.Error(), "full SHA") {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestABadAnswerNeverPassesForAFetch(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	base := origin.Commit(files{"a": "0"})
	parent := origin.Commit(files{"a": "1"})
	head := origin.Commit(files{"a": "2"})
	packOf := func(names ...string) string {
		ids := origin.Git(append([]string{"rev-parse"}, names...)...)
		pack := must(gitOutput(t.Context(), origin, []byte(ids+"\n"), "pack-objects", "--quiet", "--stdout"))
		return packet("packfile\n") + packet("\x01") + packet("\x02progress") + packet("\x01"+string(pack)) + "0000"
	}
	objects := []string{head, head + "^{tree}", head + ":a", parent, parent + "^{tree}", parent + ":a"}
	whole, text := packOf(objects...), strings.NewReader
	for name, c := range map[string]struct {
		answer io.Reader
		want   string
	}{
		"nothing":              {text(""), "EOF"},
		"a web page":           {text("<html>"), "not git's protocol"},
		"a refusal":            {text(packet("ERR not our ref\n")), `says "not our ref"`},
		"a failure mid-way":    {text(packet("packfile\n") + packet("\x01PACK") + packet("\x03out of memory\n")), `says "out of memory"`},
		"no pack":              {text(packet("packfile\n") + "0000"), "index-pack"},
		"half a packet":        {text(whole[:len(whole)/2]), "unexpected EOF"},
		"a broken connection":  {io.MultiReader(text(whole[:len(whole)-4]), iotest.ErrReader(errOffline)), errOffline.Error()},
		"much that is no pack": {text(packet("packfile\n") + strings.Repeat(packet("\x01"+strings.Repeat("x", 60_000)), 40)), "signature"},
		"other commits":        {text(packOf(objects[3:]...)), "rev-list"},
		"no history":           {text(packOf(objects[:3]...)), "rev-list"},
		"a file short":         {text(packOf(objects[:5]...)), "rev-list"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cache := t.TempDir()
			m := checkout.Open(cache, "server", "acme/shop")
			fetch(t, m, serve(origin), base)
			if err := m.Fetch(t.Context(), answering(c.answer), head, base); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if err := m.Fetch(t.Context(), offline, head); !errors.Is(err, errOffline) {
				t.Errorf("the next fetch gave %v", err)
			}
			if left := inMirrors(cache, "*/git/objects/pack/tmp*"); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
			fetch(t, m, answering(text(whole)), head)
			holds(t, open(t, m, head), files{"a": "2"})
		})
	}
}

func TestAStoppedFetchFreesTheMirror(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	head, m := origin.Commit(files{"a": "1"}), checkout.Open(t.TempDir(), "server", "acme/shop")
	ctx, stop := context.WithCancel(t.Context())
	err := m.Fetch(ctx, func(ctx context.Context, _ []byte) (io.ReadCloser, error) {
		stop()
		return io.NopCloser(io.MultiReader(strings.NewReader(packet("packfile\n")+packet("\x01PACK")), iotest.ErrReader(ctx.Err()))), nil
	}, head)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	fetch(t, m, serve(origin), head)
	holds(t, open(t, m, head), files{"a": "1"})
}

func TestTurnsAtOnceShareAMirrorButNoFiles(t *testing.T) {
	t.Parallel()
	origin, cache := gittest.New(t), t.TempDir()
	trees := make([]*checkout.Tree, 20) // enough for some to repack under the others
	var heads []string
	for i := range trees {
		heads = append(heads, importCommit(t, origin, i+1, 1, ""))
	}
	var turns sync.WaitGroup
	for i, head := range heads {
		turns.Go(func() {
			m := checkout.Open(cache, "server", "acme/shop")
			err := m.Fetch(t.Context(), serve(origin), head)
			if err == nil {
				trees[i], err = m.Checkout(t.Context(), head)
			}
			if err = errors.Join(err, m.Repack(t.Context()), checkout.Evict(t.Context(), cache)); err != nil {
				t.Error(err)
			}
		})
	}
	if turns.Wait(); t.Failed() {
		return
	}
	fetch(t, checkout.Open(cache, "server", "acme/shop"), offline, heads...)
	for i, tree := range trees {
		if got := len(gittest.Read(t, tree.Dir, ".git")); got != i+1 {
			t.Errorf("checkout %d has %d files", i, got)
		}
		tree.Close()
	}
}
