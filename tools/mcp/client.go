package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/internal/redact"
)

const startTimeout = 2 * time.Minute // npx and uvx download a server before they start it

// stuckGrace outlasts every step of an orderly end: closed input, SIGTERM and the wait for output.
const stuckGrace = 3 * exitGrace

// A client is the connection to one server. It connects at first use, and again
// at the next use after the server has gone.
type client struct {
	server   Server
	redactor *redact.Redactor
	keys     *redact.Redactor
	life     context.Context // ends when the toolset is closed
	catalog  catalog

	inUse   sync.RWMutex // held for reading by each use, so that close can wait for them
	mu      sync.Mutex
	session *session
}

// use calls fn with a live session, under a context that closing the toolset
// cancels. It never repeats fn: the server may have acted before it failed.
func (c *client) use(ctx context.Context, fn func(context.Context, *session) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	c.inUse.RLock()
	defer c.inUse.RUnlock()

	s, err := c.connect(ctx)
	if err == nil {
		err = s.explain(ctx, fn(ctx, s))
	}
	if err == nil {
		return nil
	}
	if c.life.Err() != nil {
		err = ErrClosed
	}
	return c.redactor.Error(fmt.Errorf("MCP server %q: %w", c.server.Name, err))
}

func (c *client) connect(ctx context.Context) (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := errors.Join(c.life.Err(), ctx.Err()); err != nil {
		return nil, err
	}
	if c.session != nil {
		select {
		case <-c.session.ended:
		default:
			return c.session, nil
		}
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	s, err := c.server.open(ctx, func() { c.catalog.stale.Store(true) })
	c.session = s
	return s, err
}

// close must follow the end of c.life, which interrupts the calls that it would wait for.
func (c *client) close() error {
	c.mu.Lock()
	s := c.session
	c.session = nil
	c.mu.Unlock()
	if s == nil {
		return nil
	}
	// A child that has stopped reading can block a call in mid-write.
	defer time.AfterFunc(stuckGrace, s.kill).Stop()
	c.inUse.Lock()
	c.inUse.Unlock() //nolint:staticcheck // only to wait
	err := s.Close()
	<-s.ended
	if err == nil {
		return nil
	}
	return c.redactor.Error(fmt.Errorf("closing MCP server %q: %w", c.server.Name, err))
}

func (c *client) call(ctx context.Context, name string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	params := &sdk.CallToolParams{Name: name}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	var result *sdk.CallToolResult
	err := c.use(ctx, func(ctx context.Context, s *session) (err error) {
		result, err = s.CallTool(ctx, params)
		// A call may change the tools. Servers announce that after its result, on another stream, or not at all.
		if err == nil {
			c.catalog.stale.Store(true)
		}
		return err
	})
	return result, err
}
