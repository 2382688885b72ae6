// Package mcp brings in the tools of Model Context Protocol servers, over
// standard input and output or over HTTP.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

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
		keys, err := server.keys()
		if err != nil {
			return err
		}
		t.clients = append(t.clients, &client{server: server, redactor: redactor, keys: keys, life: life})
	}

	lists := make([][]listed, len(servers))
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range t.clients {
		group.Go(func() (err error) {
			lists[i], err = c.list(ctx)
			if err != nil {
				return err
			}
			return c.server.checkWanted(lists[i])
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	taken := newNames()
	for i, c := range t.clients {
		c.catalog.names = taken
		c.adopt(lists[i])
		if len(lists[i]) == 0 && c.catalog.announces.Load() {
			c.catalog.tools = []tools.Tool{c.standIn()}
		}
		c.catalog.source = tools.Source{First: c.catalog.tools, Current: c.current}
	}
	return nil
}

// Tools returns the tools that the servers had when they were connected, each
// named SERVER_TOOL. The caller may change the slice. An agent that is given all
// of a server's tools also gets those that it adds later; see [tools.Source].
func (t *Toolset) Tools() (all []tools.Tool) {
	for _, c := range t.clients {
		all = append(all, c.catalog.source.First...)
	}
	return all
}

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
