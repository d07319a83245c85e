// Package standin is a scripted model on loopback, for tests. One server speaks Anthropic's messages, OpenAI's chat
// completions and responses, and Gemini's generateContent, well enough for the vendors' programs and SDKs.
//
// Its base URL is URL for Anthropic and Gemini, and URL + "/v1" for OpenAI.
package standin

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// What every reply says that it used.
const (
	InputTokens  = 1000
	OutputTokens = 50
)

// Reply is the model's next move.
type Reply struct {
	Text       string // the answer; JSON goes through the caller's tool for answers, if it has one
	Tool       string // a tool to call instead
	Input      any    // that tool's input
	Status     int    // an HTTP error instead, with Text as its message
	RetryAfter int    // seconds, with Status
	CutShort   bool   // the model ran out of tokens
}

// Script decides each reply. It may be called from several goroutines.
type Script func(Request) Reply

// Steps plays one reply for each tool result that the conversation holds so far, and then repeats the last.
func Steps(replies ...Reply) Script {
	return func(r Request) Reply { return replies[min(len(r.Results), len(replies)-1)] }
}

// Answer always gives the same answer.
func Answer(text string) Script { return Steps(Reply{Text: text}) }

// Server is a running stand-in.
type Server struct {
	URL string

	script   Script
	mu       sync.Mutex
	requests []Request
}

// Start serves a script until the test ends.
func Start(tb testing.TB, script Script) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.speak(anthropicMessage))
	mux.Handle("POST /v1/chat/completions", s.speak(openaiChat))
	mux.Handle("POST /v1/responses", s.speak(openaiResponse))
	mux.Handle("POST /v1beta/models/{call}", s.speak(geminiContent))
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests lists what was asked so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) speak(dialect func(http.ResponseWriter, Request, Reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short body fails to parse
		request, err := parse(r, body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()

		reply := s.script(request)
		if reply.Status != 0 {
			refuse(w, reply)
			return
		}
		for _, tool := range []string{"StructuredOutput", "submit"} {
			if reply.Tool == "" && slices.Contains(request.Tools, tool) && strings.HasPrefix(reply.Text, "{") && json.Valid([]byte(reply.Text)) {
				reply.Tool, reply.Input = tool, json.RawMessage(reply.Text)
			}
		}
		dialect(w, request, reply)
	}
}

func refuse(w http.ResponseWriter, reply Reply) {
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(reply.RetryAfter))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, fill(`{"type":"error","error":{"type":"api_error","message":%s}}`, reply.Text))
}
