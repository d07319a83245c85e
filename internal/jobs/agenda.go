package jobs

import (
	"slices"
	"strings"
	"time"
)

const (
	maxGroups   = 8192
	maxWindow   = 256
	minWindow   = 4
	marksPerKey = 8 // on average, over a group's window
)

// agenda is the part of a queue that is in memory: a window on each group's oldest keys, and the nearest future
// marks. The rest stays in the store until there is room. It does no I/O.
type agenda struct {
	perGroup   int
	marks      map[string]*mark // by member: waiting, running or for later
	waiting    map[string]*task // by key
	running    map[string]bool  // by key
	groups     map[string]*group
	backlogged map[string]*group // those with a rest
	line       []*group          // groups that may have a key to start, served in turn
	later      later
}

// task is a key's due marks.
type task struct {
	key   string
	group *group
	order string // its first member
	marks []*mark
}

type group struct {
	name    string
	tasks   []*task // in order
	marks   int
	running int
	inLine  bool
	rest    string // from this member on, its marks were left in the store
}

func newAgenda(perGroup int) *agenda {
	return &agenda{
		perGroup: perGroup, marks: map[string]*mark{}, waiting: map[string]*task{}, running: map[string]bool{},
		groups: map[string]*group{}, backlogged: map[string]*group{}, later: newLater(),
	}
}

// window is how many keys one group may have waiting.
func (a *agenda) window() int { return min(max(maxGroups/max(len(a.groups), 1), minWindow), maxWindow) }

// add takes a mark in, if there is room.
func (a *agenda) add(m *mark, now time.Time) {
	if m.wake.After(now) {
		a.marks[m.member] = m
		if forgotten := a.later.add(m); forgotten != nil {
			delete(a.marks, forgotten.member)
		}
		return
	}
	t, g := a.waiting[m.key], a.groups[m.group]
	if t != nil {
		g = t.group
	} else if g == nil {
		if len(a.groups) == maxGroups {
			return // the poll comes back to it
		}
		g = &group{name: m.group}
		a.groups[g.name] = g
	}
	if !a.fits(m, g, t != nil) {
		a.leave(g, m.member)
		return
	}
	if t == nil {
		t = &task{key: m.key, group: g, order: m.member}
		a.waiting[t.key] = t
	} else {
		g.tasks = slices.Delete(g.tasks, g.place(t), g.place(t)+1)
		t.order = min(t.order, m.member)
	}
	g.tasks = slices.Insert(g.tasks, g.place(t), t)
	t.marks, m.task, a.marks[m.member] = append(t.marks, m), t, m
	g.marks++
	a.review(g)
}

func (a *agenda) fits(m *mark, g *group, joins bool) bool {
	window := a.window()
	if m.urgent {
		return g.marks < 2*marksPerKey*window
	}
	inOrder := g.rest == "" || m.member < g.rest
	return g.marks < marksPerKey*window && (joins || inOrder && len(g.tasks) < window)
}

// remove forgets a mark that has left the index.
func (a *agenda) remove(member string) {
	m := a.marks[member]
	if m == nil {
		return
	}
	delete(a.marks, member)
	m.removed.Store(true)
	t := m.task
	if t == nil {
		a.later.remove(m)
		return
	}
	t.marks = slices.DeleteFunc(t.marks, func(other *mark) bool { return other == m })
	t.group.marks--
	if len(t.marks) == 0 {
		a.take(t)
		a.review(t.group)
	}
}

// advance takes in the marks whose time has come.
func (a *agenda) advance(now time.Time) {
	for m := a.later.pop(now); m != nil; m = a.later.pop(now) {
		delete(a.marks, m.member)
		a.add(m, now)
	}
}

// start returns the next job, or nil.
func (a *agenda) start() *Job {
	for len(a.line) > 0 {
		g := a.line[0]
		a.line, g.inLine = a.line[1:], false
		i := slices.IndexFunc(g.tasks, func(t *task) bool { return !a.running[t.key] })
		if i < 0 {
			continue
		}
		t := g.tasks[i]
		a.take(t)
		a.running[t.key] = true
		g.running++
		a.review(g)
		job := &Job{Key: t.key, Group: g.name, marks: t.marks}
		if retry := a.later.retries[t.key]; retry != nil { // this run is that retry, or a failing key's would pile up
			a.later.remove(retry)
			job.marks = append(job.marks, retry)
		}
		for _, m := range job.marks {
			m.task, job.Attempt = nil, max(job.Attempt, m.attempt)
		}
		return job
	}
	return nil
}

// end frees a job's key.
func (a *agenda) end(job *Job, now time.Time) {
	for _, m := range job.marks {
		if m.removed.Load() {
			continue
		}
		delete(a.marks, m.member)
		if job.putOff {
			m.wake = now.Add(busyDelay)
			a.add(m, now)
		}
	}
	delete(a.running, job.Key)
	g := a.groups[job.Group]
	g.running--
	a.review(g)
	if t := a.waiting[job.Key]; t != nil {
		a.review(t.group)
	}
}

func (a *agenda) take(t *task) {
	g := t.group
	i := g.place(t)
	g.tasks = slices.Delete(g.tasks, i, i+1)
	g.marks -= len(t.marks)
	delete(a.waiting, t.key)
}

// review puts a group in line if it can start a key, and forgets it if it has nothing left.
func (a *agenda) review(g *group) {
	switch {
	case len(g.tasks) > 0 && g.running < a.perGroup && !g.inLine:
		a.line, g.inLine = append(a.line, g), true
	case len(g.tasks) == 0 && g.running == 0 && g.rest == "":
		delete(a.groups, g.name)
		if g.inLine {
			a.line = slices.DeleteFunc(a.line, func(other *group) bool { return other == g })
		}
	}
}

// leave notes that the group's marks from member on must be read again.
func (a *agenda) leave(g *group, member string) {
	if g.rest == "" || member < g.rest {
		g.rest, a.backlogged[g.name] = member, g
	}
}

func (a *agenda) reopen(g *group) {
	g.rest = ""
	delete(a.backlogged, g.name)
}

// hungriest is the group with the oldest rest among those whose window is half empty, or nil.
func (a *agenda) hungriest() *group {
	var first *group
	half := a.window() / 2
	for _, g := range a.backlogged {
		if len(g.tasks) <= half && g.marks <= marksPerKey*half && (first == nil || g.rest < first.rest) {
			first = g
		}
	}
	return first
}

func (g *group) place(t *task) int {
	i, _ := slices.BinarySearchFunc(g.tasks, t, func(a, b *task) int { return strings.Compare(a.order, b.order) })
	return i
}
