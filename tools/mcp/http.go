package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const eventStream = "text/event-stream"

// httpClient returns a client that reaches the server's host and no other.
func (s Server) httpClient(in *inbound) *http.Client {
	return &http.Client{Transport: roundTripper{s, in}}
}

type roundTripper struct {
	server Server
	in     *inbound
}

func (t roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	// A redirect, or the address that an HTTP+SSE server names, would take the headers elsewhere.
	home, err := url.Parse(t.server.URL)
	if err != nil || req.URL.Scheme != home.Scheme || req.URL.Host != home.Host {
		return nil, errors.Join(err, fmt.Errorf("redirected to another host; if you trust %s://%s, use its URL", req.URL.Scheme, req.URL.Host))
	}
	req = req.Clone(req.Context())
	for name, value := range t.server.Headers {
		req.Header.Set(name, strings.TrimSpace(value.Reveal()))
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	t.in.status.Store(int32(resp.StatusCode)) //nolint:gosec // three digits
	if resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), eventStream) {
		resp.Body = t.in.events(resp.Body)
	} else {
		resp.Body = t.in.whole(resp.Body)
	}
	return resp, nil
}

// listen follows what a streamable HTTP server says unasked, until ctx ends. The
// SDK's own listener ends the session when a proxy keeps cutting an idle stream,
// and holds up its start if the server sends no headers until it has news.
func (s Server) listen(ctx context.Context, connected *sdk.ClientSession, in *inbound) {
	const pause = 5 * time.Second
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL, nil)
	if err != nil {
		return
	}
	req.Header.Set("Accept", eventStream)
	req.Header.Set("Mcp-Session-Id", connected.ID())
	req.Header.Set("Mcp-Protocol-Version", connected.InitializeResult().ProtocolVersion)
	for {
		if resp, err := s.httpClient(in).Do(req); err == nil {
			_, _ = io.Copy(io.Discard, resp.Body) // in has seen it
			_ = resp.Body.Close()
			if resp.StatusCode != http.StatusOK {
				return // it has no such stream
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			in.announce() // it may have done so meanwhile
		}
	}
}
