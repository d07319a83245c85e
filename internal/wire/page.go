package wire

import "github.com/conclave/conclave/thread"

// Page asks for one stretch of a list.
type Page struct {
	Limit  int    `json:"limit,omitempty" jsonschema:"1 to 100; 50 unless given"`
	Cursor string `json:"cursor,omitempty" jsonschema:"the next_cursor of the page before"`
}

// The sizes of a page.
const (
	defaultPage = 50
	MaxPage     = 100
)

// ErrBadCursor refuses a cursor that no page gave out.
var ErrBadCursor = thread.Invalidf("cursor", "must be the next_cursor of the page before")

// Size is the number of items asked for, or a refusal.
func (p Page) Size() (int, error) {
	if p.Limit < 0 || p.Limit > MaxPage {
		return 0, thread.Invalidf("limit", "must be 1 to %d", MaxPage)
	}
	if p.Limit == 0 {
		return defaultPage, nil
	}
	return p.Limit, nil
}
