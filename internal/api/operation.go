package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
)

const (
	mediaJSON    = "application/json"
	mediaText    = "text/plain; charset=utf-8"
	mediaProblem = "application/problem+json"
)

// spec is what is said of an operation.
type spec struct {
	name         string // its id in the OpenAPI document, and the name of its MCP tool
	method, path string
	summary      string
	status       int    // of success; 200 unless given
	idle         string // when it succeeds with no answer, if it can do both
	tool         bool   // it is an MCP tool too
	access       access
	maxBody      int64 // wire.MaxRequestBytes unless given
	scarce       bool  // it counts against the limit on resolves
}

func (s *spec) bodyLimit() int64 { return cmp.Or(s.maxBody, wire.MaxRequestBytes) }

// access is how a caller shows who it is.
type access int

const (
	bearer    access = iota
	rechecked        // Bearer, for a use case that succeeds only if the caller is on the present roster: it saves a read
	gitAuth          // Bearer, or Basic with the token as the password
	anybody
)

// operation is one call of the API. It has either run or stream.
type operation struct {
	spec
	in, out reflect.Type
	media   string // of the answer

	// run takes the input as JSON, and returns the answer's body, or nil for none.
	run func(ctx context.Context, c call, input []byte) ([]byte, error)
	// stream returns an error only if it has written nothing.
	stream func(w http.ResponseWriter, r *http.Request, c call) error
}

// call is who calls an operation, and the variables of its path.
type call struct {
	caller *roster.Caller
	vars   map[string]string
}

func (c call) id() string { return c.vars["id"] }

// The inputs and answers that are not decoded or encoded as their Go type.
type (
	nothing    struct{}
	submission []byte // of any kind of turn, as it was sent
	plainText  []byte
	submitted  json.RawMessage // a wire.Submitted, as it was stored
)

// define makes an operation of a use case. In is the query of a GET and the body of anything else.
func define[In, Out any](s spec, use func(context.Context, call, In) (*Out, error)) *operation {
	op := &operation{spec: s, in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](), media: mediaJSON}
	switch any((*Out)(nil)).(type) {
	case *plainText:
		op.media = mediaText
	case *submitted:
		op.out = reflect.TypeFor[wire.Submitted]()
	case *nothing:
		op.status = http.StatusNoContent
	}
	op.run = func(ctx context.Context, c call, input []byte) ([]byte, error) {
		var in In
		if raw, ok := any(&in).(*submission); ok {
			*raw = input
		} else if err := wire.Decode(input, &in); err != nil {
			return nil, err
		}
		out, err := use(ctx, c, in)
		if err != nil || out == nil {
			return nil, err
		}
		return encode(out)
	}
	return op
}

func encode(out any) ([]byte, error) {
	switch raw := out.(type) {
	case *plainText:
		if *raw == nil {
			return []byte{}, nil
		}
		return *raw, nil
	case *submitted:
		return *raw, nil
	}
	return wire.Encode(out)
}

// defineStream makes an operation that reads its own request and writes its own answer.
func defineStream(s spec, media string, stream func(http.ResponseWriter, *http.Request, call) error) *operation {
	return &operation{spec: s, in: reflect.TypeFor[nothing](), media: media, stream: stream}
}

// byCaller fits a use case that needs nothing of the path.
func byCaller[In, Out any](use func(context.Context, *roster.Caller, In) (*Out, error)) func(context.Context, call, In) (*Out, error) {
	return func(ctx context.Context, c call, in In) (*Out, error) { return use(ctx, c.caller, in) }
}

// byID fits a use case that takes the path's id.
func byID[In, Out any](use func(context.Context, *roster.Caller, string, In) (*Out, error)) func(context.Context, call, In) (*Out, error) {
	return func(ctx context.Context, c call, in In) (*Out, error) { return use(ctx, c.caller, c.id(), in) }
}

// perform runs an operation for a caller who has been let in, over HTTP or MCP.
func (a *API) perform(ctx context.Context, op *operation, c call, input []byte) ([]byte, error) {
	if op.scarce {
		if err := a.throttle.resolves.take(c.caller.Slug); err != nil {
			return nil, err
		}
	}
	return op.run(ctx, c, a.secrets.mask(input))
}
