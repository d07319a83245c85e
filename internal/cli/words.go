package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/conclave/conclave/thread"
)

// joined lists names, or shows that there are none.
func joined[T ~string](names []T) string {
	if len(names) == 0 {
		return "-"
	}
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ", ")
}

// spaced turns an identifier such as changes_requested into words.
func spaced[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

// span is a length of time in its largest sensible unit.
func span(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0fs", max(d, 0).Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0fm", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	}
	return fmt.Sprintf("%.0fd", d.Hours()/24)
}

func ago(t time.Time) string { return span(time.Since(t)) + " ago" }

// spent is what a turn cost, as far as its agent says, each figure behind a separator.
func spent(u *thread.Usage) string {
	if u == nil {
		return ""
	}
	text := ""
	if u.InputTokens+u.OutputTokens > 0 {
		text = fmt.Sprintf(" · %s tokens in, %s out", thousands(u.InputTokens), thousands(u.OutputTokens))
	}
	if u.CostUSD > 0 {
		text += fmt.Sprintf(" · $%.2f", max(u.CostUSD, 0.01))
	}
	return text
}

func thousands(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%.1fk", float64(n)/1000)
}
