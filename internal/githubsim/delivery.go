package githubsim

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"time"
)

const (
	maxPayloadSize  = 25 << 20
	deliveryTimeout = 30 * time.Second
)

// Delivery is one attempt to deliver an event.
type Delivery struct {
	ID             int64
	GUID           string // the same for every attempt
	Event, Action  string
	Body           []byte
	InstallationID int64
	RepositoryID   int64
	Redelivery     bool
	At             time.Time
	Status         int    // the receiver's answer, or 0
	Failure        string // why there was no answer
}

// Mode says what becomes of new deliveries.
type Mode int

// The modes. Nothing is ever retried unasked.
const (
	Send   Mode = iota // one at a time, in order
	Drop               // logged as failed, and not sent
	Hold               // kept for Release
	Repeat             // sent twice
)

type outbox struct {
	mode    Mode
	held    []Delivery
	queue   []Delivery // the first is in flight
	log     []Delivery
	wake    chan struct{}
	drained chan struct{} // closed when the queue runs empty
}

// SetWebhookURL says where to deliver; "" stops deliveries. What happened while there was no URL is never delivered.
func (s *Sim) SetWebhookURL(url string) {
	defer s.lock()()
	s.app.WebhookURL = url
}

// SetMode applies to deliveries from now on. Those already held stay held.
func (s *Sim) SetMode(m Mode) {
	defer s.lock()()
	s.outbox.mode = m
}

// Held lists the deliveries that await Release, oldest first.
func (s *Sim) Held() []Delivery {
	defer s.lock()()
	return slices.Clone(s.outbox.held)
}

// Release sends deliveries in the order given: held ones, or earlier ones once more. Release(s.Held()...) sends all.
func (s *Sim) Release(deliveries ...Delivery) {
	defer s.lock()()
	for _, d := range deliveries {
		held := len(s.outbox.held)
		s.outbox.held = slices.DeleteFunc(s.outbox.held, func(h Delivery) bool { return h.GUID == d.GUID })
		d.Redelivery = held == len(s.outbox.held)
		s.outbox.push(d)
	}
}

// Deliver signs and delivers a payload of the caller's own, changing nothing else.
func (s *Sim) Deliver(event string, body []byte) {
	defer s.lock()()
	s.enqueue(Delivery{Event: event, Body: body})
}

// Deliveries lists the finished attempts, oldest first.
func (s *Sim) Deliveries() []Delivery {
	defer s.lock()()
	return slices.Clone(s.outbox.log)
}

// Flush waits until every delivery that is not held has been answered or has failed. Deliveries tells which.
func (s *Sim) Flush(ctx context.Context) error {
	s.mu.Lock()
	drained, idle := s.outbox.drained, len(s.outbox.queue) == 0
	s.mu.Unlock()
	if idle {
		return nil
	}
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for deliveries: %w", ctx.Err())
	case <-s.life.Done():
		return fmt.Errorf("waiting for deliveries: %w", net.ErrClosed)
	}
}

func (s *Sim) enqueue(d Delivery) {
	if len(d.Body) > maxPayloadSize {
		return
	}
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	d.GUID = fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	switch s.outbox.mode {
	case Drop:
		s.logDelivery(d, 0, "dropped")
	case Hold:
		s.outbox.held = append(s.outbox.held, d)
	case Repeat:
		s.outbox.push(d)
		d.Redelivery = true
		s.outbox.push(d)
	case Send:
		s.outbox.push(d)
	}
}

func (o *outbox) push(d Delivery) {
	if len(o.queue) == 0 {
		o.drained = make(chan struct{})
		o.wake <- struct{}{} // has room: the sender took the last signal before it emptied the queue
	}
	o.queue = append(o.queue, d)
}

func (s *Sim) logDelivery(d Delivery, status int, failure string) {
	d.ID, d.At, d.Status, d.Failure = s.nextID(), s.stamp(), status, failure
	s.outbox.log = append(s.outbox.log, d)
}

func (s *Sim) sendDeliveries() {
	transport := &http.Transport{DialContext: (&net.Dialer{Control: loopbackOnly}).DialContext}
	defer transport.CloseIdleConnections()
	for {
		select {
		case <-s.life.Done():
			return
		case <-s.outbox.wake:
			for s.sendNext(transport) {
			}
		}
	}
}

func (s *Sim) sendNext(transport http.RoundTripper) (more bool) {
	s.mu.Lock()
	d, app := s.outbox.queue[0], s.app
	s.mu.Unlock()
	status, err := d.send(s.life, transport, app)
	defer s.lock()()
	if err != nil {
		s.logDelivery(d, 0, err.Error())
	} else {
		s.logDelivery(d, status, "")
	}
	if s.outbox.queue = s.outbox.queue[1:]; len(s.outbox.queue) == 0 {
		close(s.outbox.drained)
	}
	return len(s.outbox.queue) > 0
}

func (d Delivery) send(ctx context.Context, transport http.RoundTripper, app App) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, app.WebhookURL, bytes.NewReader(d.Body))
	if err != nil {
		return 0, err
	}
	mac := hmac.New(sha256.New, []byte(app.WebhookSecret))
	mac.Write(d.Body)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "GitHub-Hookshot/githubsim")
	req.Header.Set("X-GitHub-Event", d.Event)
	req.Header.Set("X-GitHub-Delivery", d.GUID)
	req.Header.Set("X-GitHub-Hook-Installation-Target-ID", strconv.FormatInt(app.ID, 10))
	req.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return 0, err
	}
	_, _ = io.Copy(io.Discard, resp.Body) // only so that the connection can be used again
	return resp.StatusCode, resp.Body.Close()
}

func loopbackOnly(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("%s is not on loopback", address)
	}
	return nil
}
