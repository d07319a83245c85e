// Package backup moves a whole store to a file and back, between any two kinds of store.
//
// The file is gzipped JSON lines: a header that names the format, a line for each record and each index entry, and a
// closing line with their counts and the SHA-256 of every line before it. Values come back byte for byte, which the
// hash chains depend on. A file without its closing line is no backup, and nothing is loaded from one.
package backup

import (
	"encoding/json"
	"time"
	"unicode/utf8"
)

const (
	fileKind = "conclave-export"
	// format is raised by any change that would make an earlier release misread the file or the records in it.
	format = 1
	// maxLine is far above the largest record, and keeps a file that is no backup from filling the memory.
	maxLine = 128 << 20
)

type header struct {
	Kind    string    `json:"kind"`
	Format  int       `json:"format"`
	Version string    `json:"version"`
	TakenAt time.Time `json:"taken_at"`
}

// line is a record, an index entry or the end.
type line struct {
	Key    exact    `json:"key,omitempty"`
	Value  exact    `json:"value,omitempty"`
	Index  exact    `json:"index,omitempty"`
	Member exact    `json:"member,omitempty"`
	End    *closing `json:"end,omitempty"`
}

type closing struct {
	Records int    `json:"records"`
	Entries int    `json:"entries"`
	SHA256  string `json:"sha256"`
}

// Summary describes a whole backup.
type Summary struct {
	Version string    `json:"version"` // of the server that made it
	TakenAt time.Time `json:"taken_at"`
	Records int       `json:"records"`
	Entries int       `json:"entries"`
}

// exact is any bytes. Valid UTF-8 is written as a string, which reads and compresses well; a string would mend the
// rest, so that is written as {"base64": …}.
type exact string

type binary struct {
	Base64 []byte `json:"base64"`
}

func (e exact) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(e)) {
		return json.Marshal(string(e))
	}
	return json.Marshal(binary{[]byte(e)})
}

func (e *exact) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(e))
	}
	var b binary
	err := json.Unmarshal(data, &b)
	*e = exact(b.Base64)
	return err
}
