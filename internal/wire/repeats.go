package wire

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/conclave/conclave/thread"
)

// checkNoRepeats refuses valid JSON in which an object names a field twice, in any letter case: encoding/json would
// keep only the last. Its tokenizer is not used, since that costs several times the decoding.
func checkNoRepeats(body []byte) error {
	type field struct {
		object int // where it starts
		name   string
	}
	seen := map[field]bool{}
	var open []int
	var text []byte // the last string, with its quotes
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '{':
			open = append(open, i)
		case '}':
			open = open[:len(open)-1]
		case '"':
			start := i
			for i++; body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
			text = body[start : i+1]
		case ':':
			name := unquote(text)
			f := field{open[len(open)-1], strings.ToLower(strings.ToUpper(name))} // both ways, for ſ and the Kelvin sign
			if seen[f] {
				return thread.Invalidf(strconv.Quote(thread.Clip(thread.Redact(name), thread.MaxTitle)), "is given twice; send each field once")
			}
			seen[f] = true
		}
	}
	return nil
}

func unquote(text []byte) string {
	if bytes.IndexByte(text, '\\') < 0 {
		return string(text[1 : len(text)-1])
	}
	var name string
	_ = json.Unmarshal(text, &name) // it has been read once already
	return name
}
