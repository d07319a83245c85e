package render

import "github.com/conclave/conclave/thread"

// Help lists the commands.
const Help = "A maintainer can start a line of a comment with:\n\n" +
	"| command | does |\n|---|---|\n" +
	"| `/conclave review [SHA]` | Starts a fresh round and keeps the findings. It lifts an escalation and, with the SHA, admits an outsider's head |\n" +
	"| `/conclave dismiss F1 F2 REASON` | Closes findings for good. In a reply to a finding, leave the id out |\n" +
	"| `/conclave override SHA REASON` | Passes that head without consensus, on the record |\n" +
	"| `/conclave help` | Shows this |\n\n" +
	"The author or a maintainer can also reply to a finding, and the reviewers who confirm it will answer.\n"

// Refusal tells somebody why what they asked for was not done.
func Refusal(login, why string) string {
	return Code(login) + ", nothing was changed: " + Line(why) + ".\n\nSend a new comment, since an edit is not read. `/conclave help` lists the commands.\n"
}

var answerWords = map[thread.Choice]string{
	thread.Confirm: "confirms the finding", thread.Deny: "no longer holds it to be a defect", thread.Fixed: "finds it fixed",
}

// Answer is the vote that a reviewer cast after reading a reply.
func Answer(v *thread.Vote) string {
	words := Code(v.Harness) + " has read the reply, and " + answerWords[v.Choice]
	if v.Reason.Value == "" {
		return words + ".\n"
	}
	return words + ":\n\n" + fitted(v.Reason.Value, proseBudget, Block) + "\n"
}
