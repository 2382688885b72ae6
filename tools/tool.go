package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// A Tool is something a model can call. Make one with [New], then set the
// fields that differ from their defaults.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments, an object

	// Run does the work. The model reads an error as the call's result.
	Run func(ctx context.Context, call Call) (Result, error)

	// Preview, if set, tells the person who decides on a call what it would do, and
	// changes nothing. Its error answers the call, and then nobody is asked.
	Preview func(ctx context.Context, call Call) (Result, error)

	// ApproveIf, if set, approves the calls for which it is true, and a person decides on
	// the rest. Its error answers the call. [If] makes one of a typed function.
	ApproveIf func(ctx context.Context, call Call) (bool, error)

	// WaitsFor names who decides on its calls and answers its questions, such as "manager",
	// if that is not the user. The user's next message then waits too, and cancels nothing.
	WaitsFor string

	Shape     Shape         // how a result that is too long is cut
	MaxTokens int           // a cap on its results, below the agent's own
	Timeout   time.Duration // zero for two minutes, negative for none

	Idempotent    bool // a call that a crash interrupted may run again
	Changes       bool // its calls change things: they run in order, and stay on record when the context is compacted
	NeedsApproval bool // a person decides on each call
	Critical      bool // its results stay in the prompt verbatim
	Polls         bool // repeating a call with the same result is normal, not a loop
	Converses     bool // what it asks the user, and the replies, are part of a team's conversation, which other members read

	Source *Source // the changing set that it is one of, if any

	spec *llm.ToolSpec // as New made it
	err  error         // why New could not make the tool
}

// Spec returns the tool as a model is shown it. Agents that share a tool share
// its spec, which is then counted and encoded once for all of them.
func (t Tool) Spec() *llm.ToolSpec {
	if s := t.spec; s != nil && s.Name == t.Name && s.Description == t.Description && bytes.Equal(s.Schema, t.Schema) {
		return s
	}
	return &llm.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema}
}

// MayChange reports whether the tool's calls are treated as changing things: it
// sets Changes, or it needs approval.
func (t Tool) MayChange() bool { return t.Changes || t.Guarded() }

// Guarded reports whether some or all of the tool's calls need a person's approval.
func (t Tool) Guarded() bool { return t.NeedsApproval || t.ApproveIf != nil }

// A Call is one use of a tool.
type Call struct {
	// Key is unique to the call and the same after a crash and a resume. Pass it
	// to services that take an idempotency key.
	Key       string
	Arguments json.RawMessage

	// Seen is what the call may rely on: the newest version of each thing in the
	// [Result.Seen] of the agent's earlier replies, of earlier changes in this reply,
	// and of the call's own preview. Only a tool that changes things is given it.
	Seen map[string]string
}

// A Result is what a tool gives the model.
type Result struct {
	Text   string
	Images []llm.Image
	Files  []llm.File

	// Seen gives, by name, the version of each thing that the call read or wrote, such
	// as a file's hash. The agent keeps it in its log, even beside an error, and the
	// model is not shown it.
	Seen map[string]string
}

// ErrPending is returned by a tool that has no result yet. The agent pauses, and
// makes the same call again when it is resumed.
var ErrPending = errors.New("the result is not ready")
