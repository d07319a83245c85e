package wire

import (
	"fmt"

	"github.com/goccy/go-json"
)

// Encode is an answer as JSON.
func Encode(v any) ([]byte, error) {
	encoded, err := json.MarshalWithOption(v, json.DisableHTMLEscape())
	if err != nil {
		return nil, fmt.Errorf("encode %T: %w", v, err)
	}
	return encoded, nil
}
