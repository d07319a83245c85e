package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"sync"
	"sync/atomic"
)

const (
	// bufferSize holds nearly every real delivery whole.
	bufferSize = 128 << 10
	// maxBuffers bounds the memory that senders can hold before they have proved anything: 64 MB.
	maxBuffers = 512
	// chunkSize is all that a request gets when every buffer is taken.
	chunkSize = 4 << 10
	// maxLoaded is how many verified bodies may be back from disk at once.
	maxLoaded = 2
)

var (
	errSignature = errors.New("the signature does not match")
	errSpool     = errors.New("spooling the body")
)

// A verifier reads bodies and checks their signatures. An unverified body never waits for another, since whoever it
// waited for could be stalling on purpose: what does not fit in memory goes to a temporary file.
type verifier struct {
	macs    sync.Pool
	buffers sync.Pool
	lent    atomic.Int32
	loaded  chan struct{}
	disk    disk
}

func newVerifier(secret string) *verifier {
	return &verifier{
		macs:    sync.Pool{New: func() any { return hmac.New(sha256.New, []byte(secret)) }},
		buffers: sync.Pool{New: func() any { return new([bufferSize]byte) }},
		loaded:  make(chan struct{}, maxLoaded),
		disk:    disk{room: maxSpooled, taken: map[*spool]int{}},
	}
}

// verify reads body to its end and, if it bears the signature, passes it to use, which must not keep it. With a nil
// use the body is only hashed.
func (v *verifier) verify(ctx context.Context, body io.Reader, signature []byte, use func([]byte) error) error {
	mac := v.macs.Get().(hash.Hash)
	defer v.macs.Put(mac)
	mac.Reset()

	var buf []byte
	defer v.lent.Add(-1)
	if v.lent.Add(1) <= maxBuffers {
		pooled := v.buffers.Get().(*[bufferSize]byte)
		defer v.buffers.Put(pooled)
		buf = pooled[:]
	} else {
		buf = make([]byte, chunkSize)
	}

	overflow := &spool{disk: &v.disk}
	defer overflow.remove()
	held := 0
	for {
		n, err := body.Read(buf[held:])
		mac.Write(buf[held : held+n])
		held += n
		if err == io.EOF {
			break
		}
		if err != nil {
			return fmt.Errorf("reading the body: %w", err)
		}
		if held == len(buf) {
			if use != nil {
				overflow.write(buf)
			}
			held = 0
		}
	}

	switch {
	case !hmac.Equal(mac.Sum(nil), signature):
		return errSignature
	case use == nil:
		return errNoInterest
	case overflow.size == 0:
		return use(buf[:held])
	}
	select {
	case v.loaded <- struct{}{}:
		defer func() { <-v.loaded }()
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", errSpool, ctx.Err())
	}
	whole, err := overflow.load(buf[:held])
	if err != nil {
		return fmt.Errorf("%w: %w", errSpool, err)
	}
	return use(whole)
}
