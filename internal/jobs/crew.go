package jobs

import "sync"

// crew is a queue's workers. One is started only when all the others are busy, and the last to come back is the next to
// go, since its stack is grown and still in the cache. Only the runner's goroutine calls it.
type crew struct {
	do      func(*Job)
	ended   func()
	size    int
	started int
	idle    []chan *Job
	done    chan shift
	all     sync.WaitGroup
}

// shift is a job that a worker has done.
type shift struct {
	job    *Job
	worker chan *Job
}

// newCrew makes one whose workers call ended once collect has something to give.
func newCrew(size int, do func(*Job), ended func()) *crew {
	return &crew{do: do, ended: ended, size: size, done: make(chan shift, size)}
}

func (c *crew) free() bool { return len(c.idle) > 0 || c.started < c.size }

// give needs a free worker.
func (c *crew) give(job *Job) {
	if len(c.idle) == 0 {
		c.hire()
	}
	last := len(c.idle) - 1
	c.idle[last] <- job
	c.idle = c.idle[:last]
}

func (c *crew) hire() {
	worker := make(chan *Job, 1)
	c.started, c.idle = c.started+1, append(c.idle, worker)
	c.all.Go(func() {
		for job := range worker {
			c.do(job)
			c.done <- shift{job, worker}
			c.ended()
		}
	})
}

// collect yields the jobs that have ended.
func (c *crew) collect(yield func(*Job) bool) {
	for len(c.done) > 0 {
		s := <-c.done
		if c.idle = append(c.idle, s.worker); !yield(s.job) {
			return
		}
	}
}

// dismiss waits for the jobs under way.
func (c *crew) dismiss() {
	for len(c.idle) < c.started {
		c.idle = append(c.idle, (<-c.done).worker)
	}
	for _, worker := range c.idle {
		close(worker)
	}
	c.all.Wait()
}
