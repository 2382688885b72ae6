package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/tools"
)

const (
	maxTools = 10_000 // and as many pages, which ends a list that goes round in a circle
	// listPatience is how long a step waits for a new list. A server may be busy with another agent's call.
	listPatience = 2 * time.Second
)

// A listed tool has its schema as the server wrote it.
type listed struct {
	*sdk.Tool
	schema json.RawMessage
}

// A catalog is one server's tools as they now are.
type catalog struct {
	source    tools.Source
	names     *names
	stale     atomic.Bool
	announces atomic.Bool // the server says that its list may change

	mu      sync.Mutex
	listed  []listed
	tools   []tools.Tool
	version int
	listing chan struct{} // closed when the listing in progress ends; nil if there is none
	waitBy  time.Time     // until when steps wait for it
}

// current is [tools.Source.Current].
func (c *client) current(ctx context.Context) ([]tools.Tool, int) {
	// A listing that was already under way may be older than the change.
	for range 2 {
		if done, waitBy := c.relist(); done != nil {
			select {
			case <-done:
			case <-ctx.Done():
			case <-time.After(time.Until(waitBy)):
			}
		}
	}
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	return c.catalog.tools, c.catalog.version
}

// relist lists the tools again if they may have changed, and returns the listing in progress, if any.
func (c *client) relist() (done <-chan struct{}, waitBy time.Time) {
	cat := &c.catalog
	cat.mu.Lock()
	defer cat.mu.Unlock()
	if cat.listing != nil || !cat.stale.Swap(false) {
		return cat.listing, cat.waitBy
	}
	cat.listing, cat.waitBy = make(chan struct{}), time.Now().Add(listPatience)
	go func() {
		all, err := c.list(c.life)
		cat.mu.Lock()
		defer cat.mu.Unlock()
		// After a failure the old list stands, and a call of one of its tools reports what is wrong.
		if err == nil && !reflect.DeepEqual(all, cat.listed) {
			c.adopt(all)
			cat.version++
		}
		close(cat.listing)
		cat.listing = nil
	}()
	return cat.listing, cat.waitBy
}

func (c *client) adopt(all []listed) {
	c.catalog.listed, c.catalog.tools = all, nil
	for _, remote := range all {
		if len(c.server.Tools) == 0 || slices.Contains(c.server.Tools, remote.Name) {
			c.catalog.tools = append(c.catalog.tools, c.adapt(remote, c.catalog.names.claim(c.server.Name, remote.Name)))
		}
	}
}

// standIn is what agents hold of a server that has no tools yet, since they follow a
// server through its tools. It goes when the list first changes.
func (c *client) standIn() tools.Tool {
	tool := tools.New(c.catalog.names.claim(c.server.Name, "pending"), "Ask the server "+c.server.Name+" for its tools. It had none at first.",
		func(context.Context, struct{}) (string, error) {
			c.catalog.stale.Store(true)
			return "It was asked. If it has any tools now, they are among yours.", nil
		})
	tool.Source, tool.Idempotent = &c.catalog.source, true
	return tool
}

// list returns the tools in order of name, so that prompts are the same from run to run.
func (c *client) list(ctx context.Context) (all []listed, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err = c.use(ctx, func(ctx context.Context, s *session) (err error) {
		c.catalog.announces.Store(s.announcesTools())
		all, err = s.list(ctx)
		return err
	})
	if len(all) > maxTools {
		return nil, fmt.Errorf("MCP server %q lists more than %d tools", c.server.Name, maxTools)
	}
	slices.SortStableFunc(all, func(a, b listed) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b listed) bool { return a.Name == b.Name }), err
}

func (s *session) announcesTools() bool {
	result := s.InitializeResult()
	return result != nil && result.Capabilities != nil && result.Capabilities.Tools != nil && result.Capabilities.Tools.ListChanged
}

func (s *session) list(ctx context.Context) (all []listed, err error) {
	cursor := ""
	for range maxTools {
		page, err := s.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			return all, nil // it has only resources or prompts
		}
		if err != nil {
			return nil, err
		}
		schemas := map[string]string{}
		for _, tool := range gjson.Parse(exact(page.Meta)).Array() {
			schemas[tool.Get("name").Str] = tool.Get("inputSchema").Raw
		}
		for _, tool := range page.Tools {
			all = append(all, listed{tool, json.RawMessage(schemas[tool.Name])})
		}
		if page.NextCursor == "" || page.NextCursor == cursor || len(all) > maxTools {
			break
		}
		cursor = page.NextCursor
	}
	return all, nil
}

// checkWanted reports a name in s.Tools that the server does not have.
func (s Server) checkWanted(all []listed) error {
	names := make([]string, len(all))
	for i, tool := range all {
		names[i] = tool.Name
	}
	for _, name := range s.Tools {
		if !slices.Contains(names, name) {
			return fmt.Errorf("MCP server %q: %w", s.Name, suggest.Unknown("tool", name, names))
		}
	}
	return nil
}
