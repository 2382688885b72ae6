package mcp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/mcp"
)

// TestMain lets this program be its own MCP server.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "serve":
		if err := childServer().Run(context.Background(), &sdk.StdioTransport{}); err != nil {
			os.Exit(1)
		}
	case "silent":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "chatty":
		fmt.Print("Starting...\n\n{\"level\":\"info\"}\n[1]\r\nready: ")
		_ = childServer().Run(context.Background(), &sdk.StdioTransport{})
	case "crash":
		fmt.Fprintln(os.Stderr, "the database rejected", os.Getenv("DB"))
		os.Exit(1)
	default:
		goleak.VerifyTestMain(m)
	}
}

func child(mode string) mcp.Server {
	return mcp.Server{Name: "child", Command: []string{os.Args[0], mode}}
}

func childServer() *sdk.Server {
	server := newServer()
	add(server, "env", func(context.Context, []byte) *sdk.CallToolResult { return text(strings.Join(os.Environ(), "\n")) })
	add(server, "pid", func(context.Context, []byte) *sdk.CallToolResult { return text(fmt.Sprint(os.Getpid())) })
	add(server, "huge", huge)
	add(server, "die", func(context.Context, []byte) *sdk.CallToolResult {
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(3)
		return nil
	})
	return server
}

// newServer has tools that answer with their name and arguments, and lists seven to a page.
func newServer(names ...string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 7})
	for _, name := range names {
		add(server, name, func(_ context.Context, arguments []byte) *sdk.CallToolResult { return text(name + string(arguments)) })
	}
	return server
}

// add gives server a tool. A nil result is a protocol error.
func add(server *sdk.Server, name string, fn func(context.Context, []byte) *sdk.CallToolResult) {
	tool := &sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
	server.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if result := fn(ctx, req.Params.Arguments); result != nil {
			return result, nil
		}
		return nil, errors.New("the backend is down")
	})
}

func text(s string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: s}}}
}

func handler(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func listen(t *testing.T, h http.Handler) string {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func connect(t *testing.T, servers ...mcp.Server) *mcp.Toolset {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // which must not end the sessions
	set, err := mcp.Connect(ctx, servers...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := set.Close(); err != nil {
			t.Error(err)
		}
	})
	return set
}

func invoke(t *testing.T, set *mcp.Toolset, name, arguments string) (tools.Result, error) {
	t.Helper()
	for _, tool := range set.Tools() {
		if tool.Name == name {
			return tool.Invoke(t.Context(), tools.Call{Arguments: []byte(arguments)})
		}
	}
	t.Fatalf("there is no tool %s", name)
	return tools.Result{}, nil
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func picture(t *testing.T) []byte {
	t.Helper()
	var buf bytes.Buffer
	if err := png.Encode(&buf, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}
