package hunts

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
)

// A list is an index of "stamp_repository_id" that exists for each repository, and under 0 for all.
type list string

const (
	huntList      list = "hunts"
	findingList   list = "findings"
	attentionList list = "findings-attention"
)

func stageList(stage hunt.Stage) list { return list("findings-" + stage) }

func (l list) of(repoID int64) string { return string(l) + "/" + strconv.FormatInt(repoID, 10) }

func listed(id string, repoID int64, at time.Time, lists ...list) (entries []store.Entry) {
	member := fmt.Sprintf("%s_%d_%s", store.Stamp(at), repoID, id)
	for _, l := range lists {
		entries = append(entries, store.Entry{Index: l.of(0), Member: member}, store.Entry{Index: l.of(repoID), Member: member})
	}
	return entries
}

func listedID(member string) string { return member[strings.LastIndexByte(member, '_')+1:] }

func listedRepo(member string) int64 {
	id, _ := strconv.ParseInt(strings.Split(member, "_")[1], 10, 64) // the server wrote it
	return id
}

const (
	waitingIndex = "hunt-turns" // the subjects whose next step is a turn
	filingPrefix = "filing/"
)

// filingOf names both the index of a repository's hunts that have a finding to file, and the job that files them.
func filingOf(repoID int64) string { return filingPrefix + strconv.FormatInt(repoID, 10) }

// titleIndex has "stamp (stage) title" for the findings that a repository's next hunter need not report.
func titleIndex(repoID int64) string { return "hunt-titles/" + strconv.FormatInt(repoID, 10) }

// secretIndex has the secretTitle and id of each security finding that is neither filed nor released.
const secretIndex = "hunt-secrets"

func secretTitle(f *hunt.Finding) string {
	return fmt.Sprintf("%d %x ", f.RepoID, sha256.Sum256([]byte(hunt.TitleKey(f.Report.Title))))
}

func huntEntries(c *hunt.Case, group string) []store.Entry {
	h := c.Hunt
	entries := append(listed(h.ID, h.RepoID, h.StartedAt, huntList), turnEntries(c, h.ID, h.StartedAt, group)...)
	if h.NextToFile() != "" {
		entries = append(entries, store.Entry{Index: filingOf(h.RepoID), Member: store.Stamp(h.StartedAt) + "_" + h.ID})
	}
	return entries
}

func findingEntries(c *hunt.Case, group string) []store.Entry {
	f := c.Finding
	lists := []list{findingList, stageList(f.Stage())}
	if f.NeedsAttention() {
		lists = append(lists, attentionList)
	}
	entries := append(listed(f.ID, f.RepoID, f.Place(), lists...), turnEntries(c, f.ID, f.Place(), group)...)
	known := func(stage hunt.Stage) store.Entry {
		return store.Entry{Index: titleIndex(f.RepoID), Member: fmt.Sprintf("%s (%s) %s", store.Stamp(f.Place()), stage, f.Report.Title)}
	}
	switch {
	case f.Stage() == hunt.Rejected:
		return append(entries, known(hunt.Rejected))
	case f.Issue.URL != "":
		return append(entries, known(hunt.Filed))
	case f.Security && !f.Released:
		return append(entries, store.Entry{Index: secretIndex, Member: secretTitle(f) + f.ID})
	}
	return entries
}

func turnEntries(c *hunt.Case, subject string, since time.Time, group string) []store.Entry {
	if !c.Work().Step.IsTurn() {
		return nil
	}
	entries := []store.Entry{{Index: waitingIndex, Member: subject}}
	if audience := c.Offer(); audience != nil {
		entries = append(entries, turns.Offer(subject, since, audience))
	}
	if due := c.NextChange(); !due.IsZero() {
		entries = append(entries, jobs.Timer(jobs.Hunts, group, subject, due))
	}
	return entries
}
