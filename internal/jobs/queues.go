package jobs

// The server's queues. They are named here because one package marks what another handles.
const (
	Inbox    = "inbox"    // a stored webhook delivery
	Checks   = "checks"   // the check run on one commit
	Comments = "comments" // the comments on one pull request
	Timers   = "timers"   // a thread that time has changed
	Refresh  = "refresh"  // a thread, a repository's threads or all, after a change outside them
	Sweep    = "sweep"    // a look at GitHub for what no delivery told
	Hunts    = "hunts"    // the next step of a hunt
	Scores   = "scores"   // a thread's part in the scoreboard
)

// Queues lists them.
var Queues = []string{Inbox, Checks, Comments, Timers, Refresh, Sweep, Hunts, Scores}

// Everything is the key, in Refresh and Checks, of every thread that is under review, and in Hunts of every turn.
const Everything = "all"
