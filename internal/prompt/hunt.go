package prompt

import (
	"strings"

	"github.com/conclave/conclave/internal/wire"
)

const hunting = `
## How to hunt
1. Find the code that bears on the request, and read it with its callers and tests. Change nothing.
2. Report only what goes wrong in real use: wrong results, lost data, security holes, races, leaks, crashes. Style, missing features and what might one day break are no defects.
3. Try to disprove each suspicion first. For what survives, give as evidence the lines at fault, the input or sequence that reaches them, and what happens then.
4. One finding for each cause, the most serious first, since only the first few are filed. Each must stand alone: its validator sees nothing else that you write.
5. Findings may become public issues. Keep all that concerns a security hole within that hole's own finding.
6. Nobody expects you to read the whole repository: answer before your steps run out, with what you can show by then. Finding nothing is a good result.
`

// Hunt is the prompt of a hunt turn. known are the titles of earlier findings, each behind its fate.
func Hunt(turn *wire.Turn, request string, known []string) string {
	p := newPage(turn.ID)
	p.say("You are hunting for defects in %s at commit %s. An independent validator will check each of your findings before it is filed.", turn.Repo, turn.HeadSHA)
	p.warn()
	p.say("\n## What to look for\n%s", request)
	p.WriteString(hunting + severities)
	if len(known) > 0 {
		p.say("\n## Already known\nDo not report these again, in the same or other words.")
		p.fence("Titles already filed or rejected", strings.Join(known, "\n"))
	}
	p.say("\n## Your answer\nOne JSON object that fits the submission schema. If you found nothing, findings is [].")
	return p.String()
}

const validating = `
## How to validate
1. Assume that the claim is wrong, and look for why: a guard in a caller, an input that cannot occur, behaviour that is intended, code that is not as quoted. Change nothing.
2. It is real only if you have traced the failure through the code yourself. If you are in doubt, it is not.
3. Judge the severity afresh.
4. Set security to true if knowing of it would help an attacker, or if the claim describes any such weakness, and else to false. Only false lets it into public view.
5. Give your reason either way, naming the code that decides it. A maintainer will read it.
`

// Validate is the prompt of a validate turn. It has the finding, and nothing else of the hunt.
func Validate(turn *wire.Turn) string {
	p := newPage(turn.ID)
	p.say("Somebody claims a defect in %s at commit %s. You decide whether it is real; only then is it filed as an issue.", turn.Repo, turn.HeadSHA)
	p.warn()
	p.WriteString(validating + severities + "\n")
	p.hunted("The claim", turn.Finding)
	p.say("\n## Your answer\nOne JSON object that fits the submission schema.")
	return p.String()
}

const fixing = `
## How to fix
1. Find the cause, and make the smallest change that removes it, in the style of the code around it. Change nothing else.
2. Where the project has tests, add one that fails without your change. Never weaken a test or a check.
3. Leave .github/ and CODEOWNERS alone, add no link that leaves the tree, and write no credential: such a fix is refused.
4. Do not commit, and leave no scratch files behind.
5. If the defect is gone or cannot be fixed safely, change nothing and say that you could not finish.
`

// Fix is the prompt of a fix turn. grounds is why the validator held the finding to be real.
func Fix(turn *wire.Turn, grounds string) string {
	p := newPage(turn.ID)
	p.say("Fix one validated defect in %s, at commit %s. Your change becomes a pull request, whose reviewers see the defect and the code, and nothing else of yours.",
		turn.Repo, turn.HeadSHA)
	p.warn()
	p.WriteString(fixing + "\n")
	p.hunted("The defect", turn.Finding)
	p.fence("Why its validator holds it to be real", grounds)
	p.say("\n## Your answer\nOne JSON object that fits the submission schema, with a note on what you changed and why.")
	return p.String()
}
