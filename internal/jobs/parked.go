package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/store"
)

// ErrNotParked is Unpark's answer to an id that it does not find.
var ErrNotParked = errors.New("no such parked job")

const maxErrorBytes = 2000

// ParkedJob is a job that failed too often, and waits for an operator.
type ParkedJob struct {
	ID       string    `json:"id"`
	Queue    string    `json:"queue"`
	Group    string    `json:"group"`
	Key      string    `json:"key"`
	Attempts int       `json:"attempts"`
	AskedAt  time.Time `json:"asked_at"`
	ParkedAt time.Time `json:"parked_at"`
	Error    string    `json:"error"`
}

// Parked lists up to limit parked jobs, oldest first, after the one whose ID is after.
func Parked(ctx context.Context, s store.Store, queue, after string, limit int) ([]ParkedJob, error) {
	if after != "" {
		after += "!" // sorts just after the space that ends an id
	}
	members, err := s.Range(ctx, store.Range{Index: parkedIndex(queue), After: after, Limit: limit})
	if err != nil {
		return nil, fmt.Errorf("list the parked jobs of %s: %w", queue, err)
	}
	parked := make([]ParkedJob, len(members))
	for i, member := range members {
		if parked[i], err = parseParked(member); err != nil {
			return nil, err
		}
		parked[i].Queue = queue
	}
	return parked, nil
}

// Unpark runs a parked job again, with a fresh count of attempts.
func Unpark(ctx context.Context, s store.Store, queue, id string) error {
	members, err := s.Range(ctx, store.Range{Index: parkedIndex(queue), After: id + " ", Before: id + "!", Limit: 1})
	if err != nil {
		return fmt.Errorf("find parked job %q: %w", id, err)
	}
	if len(members) == 0 {
		return fmt.Errorf("unpark %q in %s: %w", id, queue, ErrNotParked)
	}
	job, err := parseParked(members[0])
	if err != nil {
		return err
	}
	var c store.Commit
	c.Remove(store.Entry{Index: parkedIndex(queue), Member: members[0]})
	c.Add(Mark(queue, job.Group, job.Key, s.Now()))
	if err := s.Commit(ctx, &c); err != nil {
		return fmt.Errorf("unpark %q: %w", id, err)
	}
	return nil
}

func parkedIndex(queue string) string { return "parked/" + queue }

// parkedEntry's member is an id, the quoted error and a mark that is due at the time of parking.
func parkedEntry(queue string, r request, cause error, now time.Time) store.Entry {
	r.due = now
	text := cause.Error()
	text = strings.ToValidUTF8(text[:min(len(text), maxErrorBytes)], "")
	return store.Entry{Index: parkedIndex(queue), Member: fmt.Sprintf("%s%s %q\t%s", store.Stamp(now), nonce(), text, r.entry(queue).Member)}
}

func parseParked(member string) (ParkedJob, error) {
	var job ParkedJob
	head, rest, _ := strings.Cut(member, "\t")
	if _, err := fmt.Sscanf(head, "%s %q", &job.ID, &job.Error); err != nil {
		return job, fmt.Errorf("read parked job %q: %w", member, err)
	}
	m, err := parseMark(rest)
	if err != nil {
		return job, fmt.Errorf("read parked job %s: %w", job.ID, err)
	}
	job.Group, job.Key, job.Attempts, job.AskedAt, job.ParkedAt = m.group, m.key, m.attempt, m.asked, m.due
	return job, nil
}
