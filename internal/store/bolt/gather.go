package bolt

import "runtime"

// gather adds to group what is waiting in a queue that has no other reader, so that one sync serves it all.
// It yields but never sleeps: callers that are ready to run get to join, and a lone one is not delayed.
func gather(group []*request, queue <-chan *request) []*request {
	for {
		runtime.Gosched()
		waiting := min(len(queue), maxGroup-len(group))
		if waiting <= 0 {
			return group
		}
		for range waiting {
			group = append(group, <-queue)
		}
	}
}
