package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/suggest"
)

const (
	startTimeout = 2 * time.Minute // npx and uvx download a server before they start it
	maxTools     = 10_000          // also ends a list whose pages go round in a circle
)

// A client is the connection to one server. It connects at first use, and again
// at the next use after the server has gone.
type client struct {
	server   Server
	redactor *redact.Redactor
	life     context.Context // ends when the toolset is closed

	inUse   sync.RWMutex // held for reading by each use, so that close can wait for them
	mu      sync.Mutex
	current *session
}

type session struct {
	*sdk.ClientSession
	stderr *lastWords
	kill   func() // its child process, if it has one
	ended  chan struct{}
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
	if c.current != nil {
		select {
		case <-c.current.ended:
		default:
			return c.current, nil
		}
	}

	stderr := new(lastWords)
	process, kill := context.WithCancel(context.Background())
	connected, err := sdk.NewClient(
		&sdk.Implementation{Name: "agentteam", Version: "1"},
		&sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}},
	).Connect(ctx, c.server.transport(process, stderr), nil)
	if err != nil {
		kill()
		if _, set := c.server.Env["PATH"]; c.server.URL == "" && !set && !slices.Contains(c.server.Inherit, "PATH") {
			err = fmt.Errorf("%w (it was given no PATH; if it needs one, let it inherit PATH)", err)
		}
		return nil, stderr.explain(fmt.Errorf("cannot connect: %w", err))
	}
	s := &session{connected, stderr, kill, make(chan struct{})}
	go func() {
		_ = s.Wait() // a call that it interrupts reports the failure
		kill()
		close(s.ended)
	}()
	c.current = s
	return s, nil
}

// explain tells a server that has gone from one that refused a request.
func (s *session) explain(ctx context.Context, err error) error {
	if _, answered := errors.AsType[*jsonrpc.Error](err); err == nil || answered {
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

// close must follow the end of c.life, which interrupts the calls that it would wait for.
func (c *client) close() error {
	c.mu.Lock()
	s := c.current
	c.current = nil
	c.mu.Unlock()
	if s == nil {
		return nil
	}
	// A child that has stopped reading can block a call in mid-write.
	defer time.AfterFunc(3*exitGrace, s.kill).Stop()
	c.inUse.Lock()
	c.inUse.Unlock() //nolint:staticcheck // only to wait
	err := s.Close()
	<-s.ended
	if _, exited := errors.AsType[*exec.ExitError](err); err == nil || exited {
		return nil // gone, which is all that was asked
	}
	return c.redactor.Error(fmt.Errorf("closing MCP server %q: %w", c.server.Name, err))
}

// list returns the allowed tools in order of name, so that prompts are the same from run to run.
func (c *client) list(ctx context.Context) ([]*sdk.Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var all []*sdk.Tool
	err := c.use(ctx, func(ctx context.Context, s *session) error {
		for tool, err := range s.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			if all = append(all, tool); len(all) > maxTools {
				break
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(all) > maxTools {
		return nil, fmt.Errorf("MCP server %q lists more than %d tools", c.server.Name, maxTools)
	}
	slices.SortStableFunc(all, func(a, b *sdk.Tool) int { return strings.Compare(a.Name, b.Name) })
	return c.allowed(slices.CompactFunc(all, func(a, b *sdk.Tool) bool { return a.Name == b.Name }))
}

func (c *client) allowed(all []*sdk.Tool) ([]*sdk.Tool, error) {
	wanted := c.server.Tools
	if len(wanted) == 0 {
		return all, nil
	}
	names := make([]string, len(all))
	for i, tool := range all {
		names[i] = tool.Name
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("MCP server %q: %w", c.server.Name, suggest.Unknown("tool", name, names))
		}
	}
	return slices.DeleteFunc(all, func(tool *sdk.Tool) bool { return !slices.Contains(wanted, tool.Name) }), nil
}

func (c *client) call(ctx context.Context, name string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	params := &sdk.CallToolParams{Name: name}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	var result *sdk.CallToolResult
	err := c.use(ctx, func(ctx context.Context, s *session) (err error) {
		result, err = s.CallTool(ctx, params)
		return err
	})
	return result, err
}
