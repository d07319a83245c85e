package agent

import (
	"bytes"
	"fmt"
	"os"
	"unicode/utf8"
)

// geminiLine is under the 2,000 characters past which Gemini's tools cut a line, with no way to read the rest.
const geminiLine = 1900

// foldDiffs breaks up the long lines of a task's diffs, so that nothing can hide at their ends. It returns what the
// model must be told.
func foldDiffs(t Task) (notice string, err error) {
	const continuation = "\n\\> "
	for _, file := range []string{t.DiffFile, t.SinceFile} {
		if file == "" {
			continue
		}
		diff, err := os.ReadFile(file)
		if err != nil {
			return "", fmt.Errorf("read the diff: %w", err)
		}
		var folded bytes.Buffer
		width := 0
		for _, b := range diff {
			if width++; b == '\n' {
				width = 0
			} else if width > geminiLine && utf8.RuneStart(b) || width > geminiLine+utf8.UTFMax {
				folded.WriteString(continuation)
				width = len(continuation) // with this byte, and without the newline
			}
			folded.WriteByte(b)
		}
		if bytes.Contains(folded.Bytes(), []byte(continuation)) {
			notice = `In a diff, a line that starts with \> is the rest of the long line above it.` + "\n"
		}
		if err := os.WriteFile(file, folded.Bytes(), 0o600); err != nil {
			return "", fmt.Errorf("write the diff: %w", err)
		}
	}
	return notice, nil
}
