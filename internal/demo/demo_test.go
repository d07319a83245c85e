package demo_test

import (
	"log/slog"
	"regexp"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/demo"
)

func TestTheStoryEndsGreen(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	err := demo.Run(t.Context(), demo.Options{Once: true, Listen: "127.0.0.1:0", Out: &out, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	story := regexp.MustCompile(`(?s)scripted.*raises F1.*raises F2.*confirm on F1.*deny on F2.*\[failure\].*pushes.*fixed on F1.*\[success\].*hunt.*rejected.*duplicate.*filed.*fix.*review.*merged`)
	if err != nil || !story.MatchString(out.String()) {
		t.Errorf("%v after:\n%s", err, &out)
	}
}
