package testbed

import (
	"net/http"
	"sync"
)

// connections is the default transport of every test that uses this package. With one pool for all, a POST can be
// sent on a connection to a server that has since been replaced, and the end of any httptest server can cut off the
// answer to a parallel test's call.
var connections = &pools{
	model:  http.DefaultTransport.(*http.Transport), //nolint:errcheck,forcetypeassert // it is one
	byHost: map[string]*http.Transport{},
}

func init() { http.DefaultTransport = connections } //nolint:reassign // the program's own clients have no other

// pools keeps each server's connections apart.
type pools struct {
	model  *http.Transport
	mu     sync.Mutex
	byHost map[string]*http.Transport
}

func (p *pools) RoundTrip(r *http.Request) (*http.Response, error) {
	return p.of(r.URL.Host).RoundTrip(r)
}

func (p *pools) of(host string) *http.Transport {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byHost[host] == nil {
		p.byHost[host] = p.model.Clone()
	}
	return p.byHost[host]
}

// drop forgets the connections to a server that has stopped, and so has closed them.
func (p *pools) drop(host string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.byHost, host)
}
