package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/conclave/conclave/thread"
)

func encode(value any) string {
	text, _ := json.Marshal(value) // the submissions are plain structs
	return string(text)
}

var explanation = strings.Repeat("When the upload fails after the first part, the retry sends that part again. ", 6)

// raising is a review with n findings. They block unless they are minor.
func raising(n int, severity thread.Severity, about string) string {
	review := thread.Submission{Stance: thread.StanceIndependent, Verdict: thread.RequestChanges, Note: "I traced each caller."}
	if severity == thread.Minor {
		review.Verdict = thread.Approve
	}
	for i := range n {
		review.Findings = append(review.Findings, thread.SubmittedFinding{
			Severity: severity, Title: fmt.Sprintf("Part %d of %s is sent twice", i, about), Body: explanation, Path: "export.go", Line: i + 1,
		})
	}
	return encode(review)
}

var confirming = encode(thread.Submission{Stance: thread.StanceConfirm, Verdict: thread.RequestChanges})

// mending is a review that finds the findings with these numbers fixed.
func mending(numbers ...int) string {
	review := thread.Submission{Stance: thread.StanceIndependent, Verdict: thread.Approve}
	for _, n := range numbers {
		review.Votes = append(review.Votes, thread.SubmittedVote{Finding: fmt.Sprint("F", n), Vote: thread.Fixed, Reason: "The retry now starts at the part that failed."})
	}
	return encode(review)
}

var mended = mending(1)
