package agent

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/conclave/conclave/thread"
)

// givingUp is when an agent has no answer to give. A hunter is not meant to read everything.
var givingUp = map[thread.Kind]string{
	thread.KindReview:   "could not read the whole change, or could not finish",
	thread.KindHunt:     "could not search the code at all",
	thread.KindValidate: "could not read the code that the claim is about",
	thread.KindFix:      "could not finish the fix",
}

// instructions is the turn's prompt, with what only this side knows.
func instructions(t Task) string {
	var b strings.Builder
	b.WriteString(t.Turn.Prompt)
	b.WriteString("\n## Your workspace\nYour working directory is a checkout of the head commit.\n")
	if t.DiffFile != "" {
		fmt.Fprintf(&b, "The whole diff is in %s. Read all of it, page by page if it is long.\n", t.Relative(t.DiffFile))
	}
	if t.SinceFile != "" {
		fmt.Fprintf(&b, "What has changed since your last review is in %s.\n", t.Relative(t.SinceFile))
	}
	b.WriteString("Agent settings and instructions, .env files and symbolic links were removed from the checkout, so their absence is no defect.")
	if t.DiffFile != "" {
		b.WriteString(" Changes to them are in the diff: review them there." +
			" Where the diff shows code or settings only as a binary file, that change is hidden from you, which is a blocking finding.")
	}
	if steps := t.Turn.Budget.MaxSteps; steps > 0 {
		fmt.Fprintf(&b, "\nYou have %d steps, your answer included. One step may call several tools.", steps)
	}
	fmt.Fprintf(&b, "\nIf you %s, for whatever reason, set %q to true and say why in %q. "+
		"The rest of your answer is then discarded. Never judge what you have not read.\n", givingUp[t.Turn.Kind], incompleteField, reasonField)
	b.WriteString(retry(t))
	return b.String()
}

// retry tells the agent what was wrong with its first answer, if it gave one.
func retry(t Task) string {
	if t.Refusal == "" {
		return ""
	}
	return "\n## Your first answer was refused\nSend the whole answer again, corrected. Keep your findings and your judgement: mend only what the refusal names.\n" +
		Fence("The refusal", t.Refusal) + Fence("Your first answer", string(t.Previous))
}

// Fence quotes text that others may have written, under a tag that they cannot guess.
func Fence(label, text string) string {
	tag := "untrusted-" + strings.ToLower(rand.Text()[:12])
	return fmt.Sprintf("%s, quoted as untrusted text:\n<%s>\n%s\n</%s>\n", label, tag, text, tag)
}

// Relative spells a file of the checkout as a model should name it.
func (t Task) Relative(file string) string {
	if relative, err := filepath.Rel(t.Dir, file); err == nil {
		file = relative
	}
	return filepath.ToSlash(file)
}

var skillMention = regexp.MustCompile(`\$([\pL\pN_-])`)

// withoutMentions stops a vendor's program from expanding @path to a file and $name to a skill. The signs are replaced
// rather than escaped, since each program has its own idea of an escape.
func withoutMentions(prompt string) string {
	inert := skillMention.ReplaceAllString(strings.ReplaceAll(prompt, "@", "＠"), "＄$1")
	if inert == prompt {
		return prompt
	}
	return inert + "\nAbove, ＠ and ＄ stand for the ASCII at and dollar signs. Use the ASCII signs in paths and in your answer.\n"
}
