package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

// Hooks wrap what an agent does. Each may look at a call, pass a changed one to
// next, change what comes back, or refuse by returning an error. They run on many
// goroutines at once. Any of them may be nil.
type Hooks struct {
	// Model wraps every model call, summaries included. A changed request is
	// measured again before it is sent. An error fails the agent. No text of a
	// reply is streamed until the hook has returned it.
	Model func(ctx context.Context, call ModelCall, next ModelFunc) (*llm.Response, error)
	// Streams says that Model never changes or refuses a reply, so that text may be
	// streamed as it arrives.
	Streams bool
	// Tool wraps every tool call. The model reads an error as the result.
	Tool func(ctx context.Context, call ToolCall, next ToolFunc) (tools.Result, error)
	// Agent wraps an agent's work from a start or a resume to its next outcome.
	// It can refuse the work, but not change what came of it.
	Agent func(ctx context.Context, log memory.LogID, next WorkFunc) error
}

// A ModelFunc is the rest of a chain of model hooks.
type ModelFunc func(ctx context.Context, call ModelCall) (*llm.Response, error)

// A ToolFunc is the rest of a chain of tool hooks.
type ToolFunc func(ctx context.Context, call ToolCall) (tools.Result, error)

// A WorkFunc is the rest of a chain of agent hooks.
type WorkFunc func(ctx context.Context) (*Result, error)

// A ModelCall is a request on its way to a model. To change a message in it,
// replace the message with a changed [llm.Message.Clone].
type ModelCall struct {
	Log     memory.LogID // the run and the agent
	Step    int
	Summary bool // a side call, not a step
	Model   llm.Info
	Request *llm.Request
}

// A ToolCall is a call on its way to a tool.
type ToolCall struct {
	Log  memory.LogID
	Step int
	ID   string // the model's id for the call
	Name string
	tools.Call
}

// guardsReplies reports whether a hook must see a reply before any of it is shown.
func (a *Agent) guardsReplies() bool {
	return slices.ContainsFunc(a.config.Hooks, func(h Hooks) bool { return h.Model != nil && !h.Streams })
}

func (a *Agent) withModelHooks(next ModelFunc) ModelFunc {
	for _, hooks := range slices.Backward(a.config.Hooks) {
		if inner := next; hooks.Model != nil {
			next = func(ctx context.Context, call ModelCall) (*llm.Response, error) { return hooks.Model(ctx, call, inner) }
		}
	}
	return next
}

func (a *Agent) aroundTool(ctx context.Context, call ToolCall, next ToolFunc) (tools.Result, error) {
	for _, hooks := range slices.Backward(a.config.Hooks) {
		if inner := next; hooks.Tool != nil {
			next = func(ctx context.Context, call ToolCall) (tools.Result, error) { return hooks.Tool(ctx, call, inner) }
		}
	}
	return next(ctx, call)
}

// aroundAgent calls work at most once, and returns its error or else why a hook did not call it.
func (a *Agent) aroundAgent(ctx context.Context, log memory.LogID, work WorkFunc) error {
	var result *Result
	var workErr error
	next := func(ctx context.Context) (*Result, error) {
		if result == nil {
			result, workErr = work(ctx)
		}
		return result, workErr
	}
	for _, hooks := range slices.Backward(a.config.Hooks) {
		if inner := next; hooks.Agent != nil {
			next = func(ctx context.Context) (*Result, error) {
				err := hooks.Agent(ctx, log, inner)
				return result, err
			}
		}
	}
	err := host.Recovered(func() error {
		_, err := next(ctx)
		return err
	})
	switch {
	case result != nil:
		return workErr
	case err == nil:
		return errors.New("a hook neither ran the agent nor returned an error")
	}
	return err
}
