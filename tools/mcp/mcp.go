// Package mcp brings in the tools of Model Context Protocol servers, over
// standard input and output or over streamable HTTP.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/tools"
)

var (
	// ErrLost is the error of a call during which its server died or ended the session.
	ErrLost = errors.New("the connection was lost")
	// ErrClosed is the error of a call during or after [Toolset.Close].
	ErrClosed = errors.New("the toolset is closed")
)

// A Toolset holds the connections to some servers. It is safe for concurrent use.
type Toolset struct {
	tools   []tools.Tool
	clients []*client
	cancel  context.CancelFunc
}

// Connect starts or reaches the servers, all at once, and lists their tools. If
// one fails, it closes the others. The toolset outlives ctx: close it.
func Connect(ctx context.Context, servers ...Server) (*Toolset, error) {
	life, cancel := context.WithCancel(context.Background())
	set := &Toolset{cancel: cancel}
	if err := set.connect(ctx, life, servers); err != nil {
		return nil, errors.Join(err, set.Close())
	}
	return set, nil
}

func (t *Toolset) connect(ctx, life context.Context, servers []Server) error {
	for i, server := range servers {
		if err := server.Check(); err != nil {
			return err
		}
		if slices.ContainsFunc(servers[:i], func(s Server) bool { return s.Name == server.Name }) {
			return fmt.Errorf("two MCP servers are named %q", server.Name)
		}
		redactor, err := server.redactor()
		if err != nil {
			return err
		}
		t.clients = append(t.clients, &client{server: server, redactor: redactor, life: life})
	}

	lists := make([][]*sdk.Tool, len(servers))
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range t.clients {
		group.Go(func() (err error) {
			lists[i], err = c.list(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	taken := names{}
	for i, c := range t.clients {
		for _, remote := range lists[i] {
			tool, err := c.adapt(remote, taken.claim(c.server.Name, remote.Name))
			if err != nil {
				return fmt.Errorf("MCP server %q: %w; name the other tools to leave it out", c.server.Name, err)
			}
			t.tools = append(t.tools, tool)
		}
	}
	return nil
}

// Tools returns the tools that the servers had when they were connected, each
// named SERVER_TOOL. The caller may change the slice.
func (t *Toolset) Tools() []tools.Tool { return slices.Clone(t.tools) }

// Close interrupts the calls in progress, ends the sessions, and waits for the
// child processes to exit, killing any that will not.
func (t *Toolset) Close() error {
	t.cancel()
	errs := make([]error, len(t.clients))
	var closing sync.WaitGroup
	for i, c := range t.clients {
		closing.Go(func() { errs[i] = c.close() })
	}
	closing.Wait()
	return errors.Join(errs...)
}
