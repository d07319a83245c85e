package store

import "runtime"

// Gather adds to group, up to limit, what is waiting in a queue that has no other reader, so that one sync serves it
// all. It yields but never sleeps: callers that are ready to run get to join, and a lone one is not delayed.
func Gather[T any](group []T, queue <-chan T, limit int) []T {
	for {
		runtime.Gosched()
		waiting := min(len(queue), limit-len(group))
		if waiting <= 0 {
			return group
		}
		for range waiting {
			group = append(group, <-queue)
		}
	}
}
