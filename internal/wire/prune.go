package wire

import "time"

// PruneRequest names the threads to remove.
type PruneRequest struct {
	Before string `json:"before" jsonschema:"a date in UTC, or an RFC 3339 time: pull requests closed and last changed before it"`
	Remove bool   `json:"remove,omitempty" jsonschema:"without it they are only counted"`
}

// Pruned is what a prune has removed, or would.
type Pruned struct {
	Before  time.Time      `json:"before"`
	Removed bool           `json:"removed"`
	Threads int            `json:"threads"`
	ByRepo  map[string]int `json:"by_repo"`
}
