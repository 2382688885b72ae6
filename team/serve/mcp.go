package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/runs"
)

const (
	waitTool   = "wait_for_run"
	cancelTool = "cancel_run"

	// sessionless is the first version of MCP that has no sessions, and in which a
	// server asks for input by its result, not by a request of its own.
	sessionless    = "2026-07-28"
	sessionTimeout = 30 * time.Minute
	// callerHeader carries the caller to a tool, whose context is that of its whole session.
	callerHeader = "Agentteam-Caller"
)

var notInToolName = regexp.MustCompile(`[^a-z0-9]+`)

// toolName returns a name that the providers of all models take.
func toolName(title string) string {
	const room = 40 // of 64; a client may put its server's name before it
	name := strings.Trim(notInToolName.ReplaceAllString(strings.ToLower(title), "_"), "_")
	return "ask_" + cmp.Or(name[:min(len(name), room)], "team")
}

// ServeMCP serves one client over a transport, such as &mcp.StdioTransport{}, until it
// leaves or ctx ends. [Config.Auth] is not asked.
func (s *Server) ServeMCP(ctx context.Context, transport mcp.Transport, caller Caller) error {
	return s.mcpServer(func(*mcp.CallToolRequest) (Caller, error) { return caller, nil }).Run(ctx, transport)
}

func (s *Server) mcpHandler() http.Handler {
	server := s.mcpServer(func(req *mcp.CallToolRequest) (caller Caller, err error) {
		err = json.Unmarshal([]byte(req.Extra.Header.Get(callerHeader)), &caller)
		return caller, err
	})
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
			Stateless: stateless, SessionTimeout: sessionTimeout, MaxRequestBodyBytes: s.config.MaxBody, PropagateRequestCancellation: true,
			DisableLocalhostProtection: true, // every request is authenticated, and a proxy on this machine passes its own Host on
		})
	}
	withSessions, without := handler(false), handler(true)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, _ := json.Marshal(callerOf(r.Context())) //nolint:errchkjson // it holds only strings
		r = r.Clone(r.Context())
		r.Header.Set(callerHeader, string(caller))
		switch {
		case r.Header.Get("Mcp-Protocol-Version") >= sessionless:
			without.ServeHTTP(w, r)
		case r.Method == http.MethodGet: // nothing is said outside a call, and the stream would hold up a shutdown
			w.Header().Set("Allow", "POST, DELETE")
			w.WriteHeader(http.StatusMethodNotAllowed)
		case r.Header.Get("Mcp-Session-Id") == "" && len(slices.Collect(server.Sessions())) >= s.config.MaxWatchers:
			s.fail(w, r, refusal{http.StatusTooManyRequests, fmt.Sprintf("too many MCP sessions are open: the limit is %d", s.config.MaxWatchers)})
		default:
			withSessions.ServeHTTP(w, r)
		}
	})
}

type askArguments struct {
	Task string `json:"task" jsonschema:"what the team should do, with all that it needs to know"`
}

type runArguments struct {
	RunID string `json:"run_id"`
}

// mcpServer offers no tool that decides: a model could then approve what a person was meant to.
func (s *Server) mcpServer(identify func(*mcp.CallToolRequest) (Caller, error)) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: s.config.Title, Version: version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}, // which never change
	})
	face := mcpFace{s, identify}
	addTool(server, face, &mcp.Tool{Name: toolName(s.config.Title), Description: s.config.Description}, (*toolCall).ask)
	addTool(server, face, &mcp.Tool{Name: waitTool, Description: "Wait for a run that was paused or is still going on, and return its answer."}, (*toolCall).wait)
	addTool(server, face, &mcp.Tool{Name: cancelTool, Description: "Stop a run, and return its work so far."}, (*toolCall).cancel)
	return server
}

type mcpFace struct {
	*Server
	identify func(*mcp.CallToolRequest) (Caller, error)
}

// A toolCall is one call of a tool, by a client that waits for a run.
type toolCall struct {
	*Server
	req    *mcp.CallToolRequest
	caller Caller
	seen   int // the number of the last event that it has been told of
}

// addTool adds a tool that does something to a run, which it returns, and then waits for it.
func addTool[In any](server *mcp.Server, face mcpFace, tool *mcp.Tool, do func(*toolCall, context.Context, In) (runID string, err error)) {
	call := func(ctx context.Context, req *mcp.CallToolRequest, in In) (*mcp.CallToolResult, error) {
		caller, err := face.identify(req)
		if err != nil {
			return nil, err
		}
		leave, err := face.admitWatcher()
		if err != nil {
			return nil, err
		}
		defer leave()
		c := &toolCall{Server: face.Server, req: req, caller: caller}
		runID := req.Params.RequestState
		if runID == "" {
			runID, err = do(c, ctx, in)
		} else {
			err = c.takeResponses(ctx, runID)
		}
		if err != nil {
			return nil, err
		}
		return c.await(ctx, runID)
	}
	mcp.AddTool(server, tool, func(ctx context.Context, req *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		result, err := call(ctx, req, in)
		if err != nil {
			return nil, nil, face.refuse(ctx, err)
		}
		return result, nil, nil
	})
}

func (c *toolCall) ask(ctx context.Context, in askArguments) (string, error) {
	return c.start(ctx, c.caller, submission{Task: in.Task})
}

func (c *toolCall) wait(ctx context.Context, in runArguments) (string, error) {
	return in.RunID, c.join(ctx, in.RunID)
}

func (c *toolCall) cancel(ctx context.Context, in runArguments) (string, error) {
	if err := c.join(ctx, in.RunID); err != nil {
		return "", err
	}
	return in.RunID, c.runs.Cancel(ctx, in.RunID)
}

// join takes up a run that an earlier call started.
func (c *toolCall) join(ctx context.Context, runID string) (err error) {
	if err := c.checkOwn(ctx, c.caller, runID); err != nil {
		return err
	}
	c.seen, _, err = c.runs.Count(ctx, runID)
	return err
}

// await follows a run until it ends, or waits for something that this client cannot give.
func (c *toolCall) await(ctx context.Context, runID string) (*mcp.CallToolResult, error) {
	for {
		run, err := c.follow(ctx, runID, c.seen, func(e runs.Event) bool {
			c.report(ctx, e)
			return true
		})
		if err != nil {
			return nil, err
		}
		summary := runs.Summarise(&run.Result)
		asks := c.elicitations(summary)
		if len(asks) == 0 {
			return toolResult(summary), nil
		}
		if c.req.Session.InitializeParams().ProtocolVersion >= sessionless {
			return inputRequired(runID, asks), nil
		}
		answered, err := c.elicit(ctx, runID, asks[0])
		if err != nil || !answered {
			return toolResult(summary), err
		}
	}
}

func (c *toolCall) report(ctx context.Context, e runs.Event) {
	c.seen = e.Number
	token, line := c.req.Params.GetProgressToken(), progress(e)
	if token != nil && line != "" {
		// The result matters more than word of the progress towards it.
		_ = c.req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(e.Number), Message: line})
	}
}

func toolResult(run runs.Summary) *mcp.CallToolResult {
	text := run.Output
	switch run.Status {
	case memory.Done:
	case memory.Paused:
		text = fmt.Sprintf("The run %s is paused until a person has seen to it. Tell the user, and afterwards call %s.", run.RunID, waitTool)
		for _, approval := range run.Approvals {
			text += "\n\n" + describe(approval)
		}
	default:
		text = strings.TrimSpace(fmt.Sprintf("The run %s ended as %s: %s\n\n%s", run.RunID, run.Status, run.Error, run.Output))
	}
	// A client may give its model all of this, so the members' own outputs stay out.
	brief := struct {
		RunID     string          `json:"run_id"`
		Status    memory.Status   `json:"status"`
		Output    string          `json:"output"`
		Error     string          `json:"error,omitempty"`
		Approvals []runs.Approval `json:"approvals,omitempty"`
	}{run.RunID, run.Status, run.Output, run.Error, run.Approvals}
	return &mcp.CallToolResult{
		Content: []mcp.Content{&mcp.TextContent{Text: text}}, StructuredContent: brief,
		IsError: run.Status != memory.Done && run.Status != memory.Paused,
	}
}
