package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/mcp"
)

func huge(context.Context, []byte) *sdk.CallToolResult { return text(strings.Repeat("x", 17<<20)) }

func TestWhatAChildPrintsBesidesMessagesIsPassedOver(t *testing.T) {
	if _, err := invoke(t, connect(t, child("chatty")), "child_pid", ""); err != nil {
		t.Error(err)
	}
}

func TestServerOfOnlyOneHandshakeConnects(t *testing.T) {
	for _, unknown := range []string{"initialize", "server/discover"} {
		server := newServer("echo")
		server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
				if method != unknown {
					return next(ctx, method, req)
				}
				if method == "server/discover" {
					<-ctx.Done() // as old servers do
				}
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "unknown"}
			}
		})
		stateless := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
		if got, err := invoke(t, connect(t, mcp.Server{Name: "s", URL: listen(t, stateless)}), "s_echo", ""); got.Text != "echo{}" {
			t.Errorf("without %s: %q, %v", unknown, got.Text, err)
		}
	}
}

func TestSilentServerEndsWithTheContext(t *testing.T) {
	silent := listen(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	for _, server := range []mcp.Server{child("silent"), {Name: "s", URL: silent}} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := mcp.Connect(ctx, server)
		cancel()
		if wantError(t, err, "has not answered"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	}
}

func TestHugeReplyIsRefusedAndTheNextCallWorks(t *testing.T) {
	server := newServer("pid")
	add(server, "huge", huge)
	get := func(*http.Request) *sdk.Server { return server }
	for name, config := range map[string]mcp.Server{
		"child":  child("serve"),
		"events": {Name: "child", URL: listen(t, handler(server))},
		"JSON":   {Name: "child", URL: listen(t, sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{JSONResponse: true}))},
		"SSE":    {Name: "child", URL: listen(t, sdk.NewSSEHandler(get, nil))},
	} {
		t.Run(name, func(t *testing.T) {
			set := connect(t, config)
			_, err := invoke(t, set, "child_huge", "")
			wantError(t, err, "more than 16 MiB")
			if _, err := invoke(t, set, "child_pid", ""); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestSchemaKeepsItsNumbersAndOrder(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}}}`
	server := newServer()
	server.AddTool(&sdk.Tool{Name: "get", InputSchema: json.RawMessage(schema)}, nil)
	if got := connect(t, mcp.Server{Name: "s", URL: listen(t, handler(server))}).Tools()[0].Schema; string(got) != schema {
		t.Errorf("got %s", got)
	}
}

// changing returns a server whose tool "unlock" puts "later" in the place of "early".
func changing(t *testing.T) mcp.Server {
	server := newServer("early")
	add(server, "unlock", func(context.Context, []byte) *sdk.CallToolResult {
		server.RemoveTools("early")
		add(server, "later", func(context.Context, []byte) *sdk.CallToolResult { return text("at last") })
		return text("unlocked")
	})
	return mcp.Server{Name: "s", URL: listen(t, handler(server))}
}

func TestAgentFollowsTheServersTools(t *testing.T) {
	for name, test := range map[string]struct {
		allowed []string
		choose  func([]tools.Tool) []tools.Tool
		offered string
		err     error
	}{
		"all":               {nil, slices.Clone[[]tools.Tool], "[s_unlock s_later]", nil},
		"chosen by hand":    {nil, func(all []tools.Tool) []tools.Tool { return all[1:] }, "[s_unlock]", nil},
		"chosen in Tools":   {[]string{"unlock"}, slices.Clone[[]tools.Tool], "[s_unlock]", nil},
		"approval was made": {nil, func(all []tools.Tool) []tools.Tool { all[0].NeedsApproval = true; return all }, "[s_unlock s_later]", agent.ErrPaused},
	} {
		t.Run(name, func(t *testing.T) {
			server := changing(t)
			server.Tools = test.allowed
			model := llmtest.New(llmtest.Call("s_unlock", "{}"), llmtest.Call("s_later", "{}"), llmtest.Say("Done."))
			a, err := agent.New(agent.Config{Model: model, Tools: test.choose(connect(t, server).Tools()), DisableMemoryTools: true})
			if err == nil {
				_, err = a.Run(t.Context(), "Go.")
			}
			var offered []string
			for _, spec := range model.Requests()[1].Tools {
				offered = append(offered, spec.Name)
			}
			if !errors.Is(err, test.err) || fmt.Sprint(offered) != test.offered {
				t.Fatalf("%v were offered: %v", offered, err)
			}
			if err == nil && strings.Contains(llmtest.Text(model.Requests()[2]), "at last") != slices.Contains(offered, "s_later") {
				t.Errorf("the model read %q", llmtest.Text(model.Requests()[2]))
			}
		})
	}
}

func TestToolAnnouncedUnaskedIsOffered(t *testing.T) {
	server := newServer("first")
	set := connect(t, mcp.Server{Name: "s", URL: listen(t, handler(server))})
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		return llmtest.Say(req.Tools[len(req.Tools)-1].Name)
	})
	a, err := agent.New(agent.Config{Model: model, Tools: set.Tools()})
	if err != nil {
		t.Fatal(err)
	}
	// The server says nothing until it has a listener, and then only after a moment.
	announce := time.NewTicker(50 * time.Millisecond)
	defer announce.Stop()
	for range 200 {
		add(server, "second", huge)
		<-announce.C
		if result, _ := a.Run(t.Context(), "Name your last tool."); result.Output == "s_second" {
			return
		}
	}
	t.Error("the tool was never offered")
}

func TestServerWithNoToolsAtFirstIsFollowed(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}}})
	set := connect(t, mcp.Server{Name: "s", URL: listen(t, handler(server))})
	model := llmtest.New(llmtest.Call("s_pending", "{}"), llmtest.Call("s_later", "{}"), llmtest.Say("Done."))
	addTool := func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		add(server, "later", func(context.Context, []byte) *sdk.CallToolResult { return text("at last") })
		return next(ctx, call)
	}
	a, err := agent.New(agent.Config{Model: model, Tools: set.Tools(), Hooks: []agent.Hooks{{Model: addTool}}, DisableMemoryTools: true})
	if err == nil {
		_, err = a.Run(t.Context(), "Go.")
	}
	if err != nil {
		t.Fatal(err)
	}
	if last := model.Requests()[2]; len(last.Tools) != 1 || !strings.Contains(llmtest.Text(last), "at last") {
		t.Errorf("with %d tools, the model read %q", len(last.Tools), llmtest.Text(last))
	}
}

func TestKeyThatAResultRepeatsIsHiddenInEvents(t *testing.T) {
	server := child("serve")
	server.Env = map[string]llm.Secret{"DB": llm.NewSecret(key)}
	model := llmtest.New(llmtest.Call("child_env", "{}"), llmtest.Say("It is "+key))
	a, err := agent.New(agent.Config{Model: model, Tools: connect(t, server).Tools()})
	if err != nil {
		t.Fatal(err)
	}
	var events strings.Builder
	for event := range a.Stream(t.Context(), "Go.") {
		events.WriteString(event.Text)
	}
	shown := events.String()
	if strings.Contains(shown, key) || !strings.Contains(shown, "It is [redacted]") {
		t.Errorf("the events said %q", shown)
	}
}
