package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A session is one connection to a server.
type session struct {
	*sdk.ClientSession
	in     *inbound
	stderr *lastWords
	kill   func() // its child process or its streams
	ended  chan struct{}
}

// A dialect is a way to open a session.
type dialect int

const (
	withInitialize dialect = iota
	withDiscover           // the protocol of 2026-07-28, which has no initialize
	overSSE                // the HTTP transport of 2024-11-05
)

// lastWithInitialize is the newest version of the protocol that begins with initialize.
const lastWithInitialize = "2025-11-25"

// open starts a session. It tries initialize first: a server that does not know
// that says so, while many that do not know server/discover fall silent for good.
func (s Server) open(ctx context.Context, announce func()) (*session, error) {
	first, err := s.openIn(ctx, withInitialize, announce)
	if err == nil {
		return first, nil
	}
	var others []dialect
	refusals := []int64{jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams, sdk.CodeUnsupportedProtocolVersion}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && slices.Contains(refusals, refusal.Code) {
		others = []dialect{withDiscover}
	} else if slices.Contains([]int32{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, first.in.status.Load()) {
		others = []dialect{overSSE, withDiscover}
	}
	for _, other := range others {
		if next, err := s.openIn(ctx, other, announce); err == nil {
			return next, nil
		}
	}

	if _, set := s.Env["PATH"]; s.URL == "" && !set && !slices.Contains(s.Inherit, "PATH") {
		err = fmt.Errorf("%w (it was given no PATH; if it needs one, let it inherit PATH)", err)
	}
	return nil, first.stderr.explain(fmt.Errorf("cannot connect: %w", err))
}

// openIn returns a session even with an error, for what it has seen.
func (s Server) openIn(ctx context.Context, d dialect, announce func()) (*session, error) {
	life, kill := context.WithCancel(context.Background())
	opened := &session{stderr: new(lastWords), kill: kill, ended: make(chan struct{})}
	opened.in = &inbound{announce: announce, stray: opened.stderr}

	// inbound limits a message's size, and may then make it longer.
	var transport sdk.Transport
	switch {
	case s.URL == "":
		transport = &child{server: s, session: opened}
	case d == overSSE:
		transport = &sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: s.httpClient(opened.in), MaxEventSize: -1}
	default:
		transport = &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: s.httpClient(opened.in), MaxEventSize: -1, DisableStandaloneSSE: true}
	}
	options := &sdk.ClientSessionOptions{ProtocolVersion: lastWithInitialize}
	if d == withDiscover {
		options = nil
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "agentteam", Version: "1"}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { announce() },
	})

	keep := context.AfterFunc(ctx, kill)
	connected, err := client.Connect(life, transport, options)
	if !keep() {
		if err == nil {
			_ = connected.Close()
		}
		err = fmt.Errorf("it has not answered: %w", context.Cause(ctx))
	}
	if err != nil {
		kill()
		return opened, err
	}
	opened.ClientSession = connected
	if connected.ID() != "" {
		go s.listen(life, connected, opened.in)
	}
	go func() {
		_ = connected.Wait() // a call that it interrupts reports the failure
		kill()
		close(opened.ended)
	}()
	return opened, nil
}

// explain tells a server that has gone from one that refused a request.
func (s *session) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if s.in.tooLarge.Swap(false) {
		_ = s.Close()
		<-s.ended
		return fmt.Errorf("%w, which was refused; ask for less", errTooLarge)
	}
	if _, answered := errors.AsType[*jsonrpc.Error](err); answered {
		return err
	}
	// A call fails a moment before its session ends.
	select {
	case <-s.ended:
		return s.stderr.explain(fmt.Errorf("%w, so the call's outcome is unknown; the next call connects afresh (%w)", ErrLost, err))
	case <-ctx.Done():
	case <-time.After(exitGrace):
	}
	return err
}
