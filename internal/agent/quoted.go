package agent

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"
)

// checkNotQuoted fails if text holds an approval amid prose, and the author has written that same object. The model
// may be reporting an injection, not approving.
func checkNotQuoted(text string, task Task) error {
	for rest := text; rest != "" && task.DiffFile != ""; {
		var object []byte
		if _, object, rest = cutObject(rest); !parseAnswer(object, task.Turn.Kind).approves() {
			continue
		}
		approval := letters(string(object))
		if strings.TrimPrefix(letters(text), "json") == approval { // alone, or in a fence
			return nil
		}
		diff, err := os.ReadFile(task.DiffFile)
		if err != nil {
			return fmt.Errorf("read the diff: %w", err)
		}
		if strings.Contains(letters(task.Turn.Prompt+string(diff)), approval) {
			return errors.New("the answer is ambiguous: it may only quote an approval that is in the change")
		}
		return nil // a different one would make the answer ambiguous
	}
	return nil
}

// letters is text without the layout, escapes and comment marks that differ between a quotation and its source.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || r == '{' || r == '}' {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
