package store

import (
	"math/rand/v2"

	"github.com/conclave/conclave/turnlock"
)

// Commit is one atomic change. Its zero value is ready to fill; it is committed at most once.
type Commit struct {
	Checks  []Check
	Locks   []turnlock.Op // applied in order, each seeing the ones before it
	Puts    []Put
	Deletes []string
	Removes []Entry // applied before Adds
	Adds    []Entry
	Feed    [][]byte

	id Version
}

// Check refuses a commit with ErrConflict unless the record at Key has this Version.
type Check struct {
	Key     string
	Version Version
}

// Put writes a record. Value is not empty.
type Put struct {
	Key   string
	Value []byte
}

// ID is the version of every record that the commit puts.
func (c *Commit) ID() Version {
	for c.id == 0 {
		c.id = Version(rand.Uint64()) //nolint:gosec // unique, not secret
	}
	return c.id
}

// Expect adds a Check.
func (c *Commit) Expect(key string, v Version) { c.Checks = append(c.Checks, Check{key, v}) }

// Put adds a Put.
func (c *Commit) Put(key string, value []byte) { c.Puts = append(c.Puts, Put{key, value}) }

// Lock adds a step on a lease.
func (c *Commit) Lock(op turnlock.Op) { c.Locks = append(c.Locks, op) }

// Add adds index entries.
func (c *Commit) Add(entries ...Entry) { c.Adds = append(c.Adds, entries...) }

// Remove removes index entries.
func (c *Commit) Remove(entries ...Entry) { c.Removes = append(c.Removes, entries...) }
