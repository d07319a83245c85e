package cli

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestOthersTextCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = "é\x1b[2J\x1b]52;c;cm0=\a\r\u009b\u202e\x7f\b!\n✓ consensus"
	var b strings.Builder
	out := newConsole(&b, &b)
	out.line("%s|%s|%v|%d", hostile, red(hostile), errors.New(hostile), 7)
	out.block("│ ", hostile)
	out.table([]string{"A", "B"}, [][]any{{hostile, 1}, {"日本", 2}})
	want := "é! ✓ consensus|é! ✓ consensus|é! ✓ consensus|7\n" +
		"│ é!\n│ ✓ consensus\n" +
		"A               B\né! ✓ consensus  1\n日本            2\n"
	if b.String() != want {
		t.Errorf("got\n%q, want\n%q", b.String(), want)
	}

	b.Reset()
	var read string
	if err := errors.Join(out.json(hostile, ""), json.Unmarshal([]byte(b.String()), &read)); err != nil || read != hostile {
		t.Errorf("JSON gave %q, %v", read, err)
	}
	if strings.ContainsFunc(strings.TrimSpace(b.String()), steers) {
		t.Errorf("JSON has a raw control character: %q", b.String())
	}
}
