// Package webhook takes GitHub's deliveries in: it checks the signature, keeps the few fields that matter and hands
// them to an Inbox.
//
// Nothing is decoded before its signature is verified, and 202 is answered only after the Inbox has stored the
// delivery; if it cannot, the answer is 503. Unverified bodies share a fixed amount of memory and overflow into a
// fixed amount of the system's temporary directory, so forged or slow requests cannot crowd out real ones.
package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	maxBody = 25 << 20
	maxGUID = 128
	// readTimeout is the longest that any GitHub waits for its answer.
	readTimeout = 30 * time.Second
)

// Inbox stores deliveries. Put returns nil only once the delivery is durable, and may keep it. A GUID can come again.
type Inbox interface {
	Put(ctx context.Context, d *Delivery) error
}

// Handler answers GitHub's POSTs. With an empty secret it refuses them all.
func Handler(secret string, inbox Inbox) http.Handler {
	return &handler{hasSecret: secret != "", verifier: newVerifier(secret), inbox: inbox}
}

type handler struct {
	hasSecret bool
	verifier  *verifier
	inbox     Inbox
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d, err := h.receive(w, r)
	if err != nil {
		answerUnstored(w, r, err)
		return
	}
	if err := h.inbox.Put(r.Context(), d); err != nil {
		unavailable(w, r, err)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}

func (h *handler) receive(w http.ResponseWriter, r *http.Request) (d *Delivery, err error) {
	// Only a writer without a connection has no deadline to set. The server lifts it at the body's end.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout))
	if r.ContentLength > maxBody {
		return nil, &http.MaxBytesError{Limit: maxBody}
	}
	digits, ok := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	signature, err := hex.DecodeString(digits)
	if !h.hasSecret || !ok || err != nil || len(signature) != sha256.Size {
		return nil, errSignature
	}

	event, guid := r.Header.Get("X-Github-Event"), r.Header.Get("X-Github-Delivery")
	var use func([]byte) error
	if _, wanted := interests[event]; wanted || event == "" {
		use = func(body []byte) (err error) {
			if event == "" || guid == "" || len(guid) > maxGUID {
				return errors.New("send the headers X-GitHub-Event and X-GitHub-Delivery, as GitHub does")
			}
			if body, err = unwrapForm(r.Header.Get("Content-Type"), body); err == nil {
				d, err = parse(event, body)
			}
			return err
		}
	}
	if err := h.verifier.verify(r.Context(), http.MaxBytesReader(w, r.Body, maxBody), signature, use); err != nil {
		return nil, err
	}
	d.GUID = guid
	return d, nil
}

// unwrapForm returns the JSON of a body that may be a form.
func unwrapForm(contentType string, body []byte) ([]byte, error) {
	mediaType, _, _ := strings.Cut(contentType, ";")
	if !strings.EqualFold(strings.TrimSpace(mediaType), "application/x-www-form-urlencoded") {
		return body, nil
	}
	for field := range bytes.SplitSeq(body, []byte("&")) {
		if escaped, ok := bytes.CutPrefix(field, []byte("payload=")); ok {
			text, err := url.QueryUnescape(string(escaped))
			return []byte(text), err
		}
	}
	return nil, errors.New("the form has no payload field; send JSON as application/json")
}

func answerUnstored(w http.ResponseWriter, r *http.Request, err error) {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case errors.Is(err, errNoInterest):
		w.WriteHeader(http.StatusNoContent)
	case errors.Is(err, errSignature):
		refuse(w, http.StatusUnauthorized, "unauthenticated",
			"X-Hub-Signature-256 is missing or wrong: give the App the secret in CONCLAVE_GITHUB_WEBHOOK_SECRET")
	case tooLarge:
		refuse(w, http.StatusRequestEntityTooLarge, "too_large", "a delivery may be at most 25 MB")
	case errors.Is(err, errSpool):
		unavailable(w, r, err)
	default:
		refuse(w, http.StatusBadRequest, "invalid", err.Error())
	}
}

func unavailable(w http.ResponseWriter, r *http.Request, cause error) {
	slog.ErrorContext(r.Context(), "delivery not stored", "delivery", r.Header.Get("X-Github-Delivery"), "error", cause)
	w.Header().Set("Retry-After", "5")
	refuse(w, http.StatusServiceUnavailable, "unavailable", "the delivery could not be stored: redeliver it")
}

func refuse(w http.ResponseWriter, status int, code, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	// A failed write means that the sender has gone.
	_ = json.NewEncoder(w).Encode(struct {
		Title  string `json:"title"`
		Status int    `json:"status"`
		Code   string `json:"code"`
		Detail string `json:"detail"`
	}{http.StatusText(status), status, code, detail})
}
