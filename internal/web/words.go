package web

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// link is one of a row of choices, or a way to go on.
type link struct {
	Label, URL, Count string
	Current           bool
}

// address is a path with those of the names and values whose value is not empty.
func address(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// sentence makes one of a refusal's detail.
func sentence(detail string) string {
	if detail != "" && detail[0] >= 'a' && detail[0] <= 'z' {
		detail = strings.ToUpper(detail[:1]) + detail[1:]
	}
	return detail + "."
}

func ago(now, at time.Time) string {
	switch age := now.Sub(at); {
	case age <= -time.Minute:
		return "in " + span(-age.Round(time.Minute))
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	case age < 30*24*time.Hour:
		return fmt.Sprintf("%d days ago", age/(24*time.Hour))
	}
	return at.Format("2 Jan 2006")
}

// span is a duration in its two largest units.
func span(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	text := fmt.Sprintf("%dh %dm", seconds/3600, seconds/60%60)
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		text = fmt.Sprintf("%dm %ds", seconds/60, seconds%60)
	}
	return strings.TrimSuffix(strings.TrimSuffix(text, " 0s"), " 0m")
}

func dollars(usd float64) string {
	if usd > 0 && usd < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

// figure shortens a large number.
func figure(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1e3)
	}
	return fmt.Sprint(n)
}
