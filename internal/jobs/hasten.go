package jobs

import (
	"context"
	"fmt"

	"github.com/conclave/conclave/internal/store"
)

// Hasten adds to c a mark for each job of a group that waits out a back-off, for when its cause may have been mended.
func Hasten(ctx context.Context, s store.Store, c *store.Commit, group string, queues ...string) error {
	now := s.Now()
	for _, queue := range queues {
		for member, err := range store.Members(ctx, s, store.Range{Index: dueIndex(queue)}) {
			if err != nil {
				return fmt.Errorf("list the jobs of %s: %w", queue, err)
			}
			if m, err := parseMark(member); err == nil && m.group == group && m.attempt > 0 && m.due.After(now) {
				c.Add(Mark(queue, group, m.key, now))
			}
		}
	}
	return nil
}
