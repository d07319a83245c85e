// Package publish is the only writer of check runs and comments. A job says only "look again": each pass compares
// what should show on GitHub with what was last published, and writes the difference, so states that were overtaken
// are skipped.
//
// A lease keeps it to one writer. It cannot fence GitHub, so the intent to write is stored first, and after a write
// whose fate is unclear the next pass looks at GitHub before it creates anything.
package publish

import (
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
)

// Publisher keeps GitHub in line with the threads.
type Publisher struct {
	Store     store.Store
	Repos     *repos.Service
	Reviews   *reviews.Service
	PublicURL string
	// Paced is set where GitHub's writes go one at a time. More workers would then only stand in the way of a job that
	// takes green back.
	Paced bool

	recent recent
}

// Queues are the publisher's jobs.
func (p *Publisher) Queues() []jobs.Queue {
	checks, comments := 32, 16
	if p.Paced {
		checks, comments = 2, 1
	}
	return []jobs.Queue{
		{Name: jobs.Checks, Workers: 128, PerGroup: checks, Handle: p.check},
		{Name: jobs.Comments, Workers: 64, PerGroup: comments, ParkAfter: parkAfter, Handle: p.comments},
	}
}

// parkAfter is about an hour of attempts. A check is never given up; comments are, until the thread next changes.
const parkAfter = 20

func (p *Publisher) detailsURL(threadID string) string { return p.PublicURL + "/threads/" + threadID }
