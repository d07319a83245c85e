package thread

import (
	"errors"
	"fmt"
	"time"
)

// Code names a refusal. Programs branch on it, so a code never changes its meaning.
type Code string

// The codes.
const (
	Unauthenticated     Code = "unauthenticated"
	Forbidden           Code = "forbidden"
	InviteInvalid       Code = "invite_invalid"
	ReviewerNotSeparate Code = "reviewer_not_separate"
	NotAuthor           Code = "not_author"
	NotFound            Code = "not_found"

	TurnHeld             Code = "turn_held"
	ConsecutiveTurn      Code = "consecutive_turn"
	NothingNew           Code = "nothing_new"
	BackingOff           Code = "backing_off"
	NotOpen              Code = "not_open"
	TurnLost             Code = "turn_lost"
	AlreadySubmitted     Code = "already_submitted"
	FindingsOpen         Code = "findings_open"
	HeadMoved            Code = "head_moved"
	SlugTaken            Code = "slug_taken"
	Halted               Code = "halted"
	Reserved             Code = "reserved"
	HarnessOffline       Code = "harness_offline"
	IdempotencyKeyReused Code = "idempotency_key_reused"
	NotEnoughReviewers   Code = "not_enough_reviewers"

	Invalid                    Code = "invalid"
	SlugReserved               Code = "slug_reserved"
	VotesMissing               Code = "votes_missing"
	ObjectionNeedsFinding      Code = "objection_needs_finding"
	ApprovalContradictsFinding Code = "approval_contradicts_finding"
	FixNeedsNewHead            Code = "fix_needs_new_head"
	SecretBlocked              Code = "secret_blocked"
	PathForbidden              Code = "path_forbidden"

	TooLarge    Code = "too_large"
	RateLimited Code = "rate_limited"
	Unavailable Code = "unavailable"
)

// Refusal is a request that was understood and turned down. It has changed nothing.
type Refusal struct {
	Code   Code
	Detail string // says what to do

	RetryAfter time.Duration // how long to wait before another try, where that is known
}

func (r *Refusal) Error() string { return string(r.Code) + ": " + r.Detail }

// Refuse makes a Refusal.
func Refuse(code Code, format string, args ...any) error {
	return &Refusal{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalidf refuses the value of a field; the message continues the field's name.
func Invalidf(field, format string, args ...any) error {
	return &Refusal{Code: Invalid, Detail: field + " " + fmt.Sprintf(format, args...)}
}

// CodeOf is the code of the Refusal in err, or "".
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code
	}
	return ""
}
