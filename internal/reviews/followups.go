package reviews

import (
	"hash/crc32"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// scoreEvery lets a thread's changes in that time share one job for the scoreboard.
const scoreEvery = 10 * time.Second

// progressWait lets the next reviewer have its turn before GitHub hears of the last, and a quick one spare a write.
const progressWait = 250 * time.Millisecond

// followUps are the jobs that bring GitHub, the scoreboard and the hunt that a thread belongs to in line with a change.
func followUps(tx *Tx, j *Judged) []store.Entry {
	group, head := repos.Group(tx.Pull.Installation), Commit(tx.Pull.RepoID, tx.Pull.HeadSHA)
	wasGreen := tx.was.reason == consensus.Consensus || tx.was.reason == consensus.Override
	// An author mostly answers several findings in a row, and those replies then share a pass.
	replied := len(tx.Events) == 1 && tx.Events[0].Type == thread.FindingReplied
	reviewed := tx.was.turn != nil && tx.was.round == tx.Round() && tx.was.reason == consensus.InReview && j.State == consensus.Open
	var marks []store.Entry
	switch {
	case !j.Green() && (wasGreen && tx.was.head == tx.Pull.HeadSHA || tx.published):
		marks = append(marks, jobs.Urgent(jobs.Checks, group, head, tx.Now))
	case replied, reviewed:
		marks = append(marks, jobs.Soon(jobs.Checks, group, head, tx.Now, progressWait))
	default:
		marks = append(marks, jobs.Mark(jobs.Checks, group, head, tx.Now))
	}
	if tx.was.head != "" && tx.was.head != tx.Pull.HeadSHA {
		marks = append(marks, jobs.Mark(jobs.Checks, group, Commit(tx.Pull.RepoID, tx.was.head), tx.Now))
	}
	for _, sha := range tx.MergeGroups {
		marks = append(marks, jobs.Urgent(jobs.Checks, group, Commit(tx.Pull.RepoID, sha), tx.Now))
	}
	if replied {
		marks = append(marks, jobs.Soon(jobs.Comments, group, tx.ID(), tx.Now, progressWait))
	} else if len(tx.Findings) > 0 {
		marks = append(marks, jobs.Mark(jobs.Comments, group, tx.ID(), tx.Now))
	}
	if len(tx.Reviews) > 0 {
		marks = append(marks, jobs.Timer(jobs.Scores, "", tx.ID(), scoreDue(tx.ID(), tx.Now)))
	}
	if tx.Origin != nil {
		marks = append(marks, jobs.Mark(jobs.Hunts, group, tx.Origin.Finding, tx.Now))
	}
	return marks
}

// scoreDue gives each thread its own beat, so that their jobs do not all come at once and hold up requests.
func scoreDue(id string, now time.Time) time.Time {
	ahead := time.Duration(crc32.ChecksumIEEE([]byte(id))) * time.Microsecond % scoreEvery
	return now.Add(ahead).Truncate(scoreEvery).Add(scoreEvery - ahead)
}

// shows reports whether an event can change what GitHub should show. A claim does not, which spares a write a turn.
func shows(e thread.Event) bool {
	return e.Type != thread.TurnClaimed && e.Type != thread.TurnPlaced && e.Type != thread.PlacementExpired
}
