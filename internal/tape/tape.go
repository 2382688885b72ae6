// Package tape is where a recorder or a player meets an agent. Whatever an agent
// learns that its own log does not decide passes through its [Track]: what a model
// says, what a tool gives and when, what its peers have posted, and what a person allows.
//
// A tape reaches an agent with its model, so nothing else needs to be configured.
package tape

import (
	"context"
	"errors"

	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/llm"
)

// These errors stop a whole run.
var (
	ErrDiffers = errors.New("the run differs from its recording")
	ErrOver    = errors.New("the recorded run was stopped here")
)

// ErrNoResult says that the recorded run paused before a call had a result.
var ErrNoResult = errors.New("the call has no result in the recording")

// A Tape records runs, or plays them back.
type Tape interface {
	Track(agent Agent) Track
	// Plays reports whether the tape decides who goes next. Nothing else may then make an agent wait its turn.
	Plays() bool
	// Busy says that a user's code is at work, for however long, until done is called.
	Busy(ctx context.Context) (_ context.Context, done func())
}

// A Carrier is a model that brings a tape.
type Carrier interface{ Tape() Tape }

// Of returns the tape that a model brings, or [None].
func Of(model llm.Model) Tape {
	if carrier, ok := model.(Carrier); ok {
		return carrier.Tape()
	}
	return None{}
}

// An Agent is whose track it is.
type Agent struct {
	Run, Path string
	Log       Log
	Redactor  *redact.Redactor
}

// A Log is an agent's log. A playback pauses and fails less often than the run that was recorded,
// and has to make up for that: models know the log's positions as handles.
type Log interface {
	Len() int
	PadTo(ctx context.Context, length int) error
	// Restart has the agent forget all that its log does not hold, as it does after a pause.
	Restart(ctx context.Context) error
}

// A Track is one agent's part of a tape. Only Invoke is called on other goroutines than the agent's own.
type Track interface {
	Info(ctx context.Context, client *llm.Client, model llm.Model) (llm.Info, error)
	Generate(ctx context.Context, call ModelCall) (*llm.Response, error)
	// Restarted is told that the agent takes up its log again, knowing nothing else.
	Restarted()
	// Hooked reports whether the replies have been through the model hooks already.
	Hooked() bool

	// Read returns the posts that the agent is to read now, or nil for all that are new.
	Read(ctx context.Context, board Board) (*Reading, error)
	// Share returns the agent's share of its team's budget.
	Share(ctx context.Context, now int) (int, error)
	// Behind reports whether the agent is to read and compact once more before its step, as
	// the recorded one did because it was stopped in between.
	Behind() bool

	// Decide returns the decision on a call, or nil if it has to wait. now is the one that is stored.
	Decide(call ToolCall, now *Decision) *Decision
	// Invoke calls run, or returns a result in its place. It returns when the result is due to be logged.
	Invoke(ctx context.Context, call ToolCall, run func(context.Context) (answered bool)) (*Result, error)
	// Settle is told of a result that is about to be logged.
	Settle(ctx context.Context, call ToolCall, result Result) error

	// End is told how the agent's work has ended, unless it has only paused.
	End(ctx context.Context, ending Ending) error
}

// A ModelCall is all that [llm.Client.Generate] needs, with its place in the agent's work.
type ModelCall struct {
	Step    int
	Summary bool

	Client  *llm.Client
	Model   llm.Model
	Request *llm.Request
	Options llm.CallOptions
}

// A Board is where a team's members post results and facts.
type Board struct {
	// The logs of its results and of its facts. They differ in a session, where facts outlast a turn.
	Results, Facts string

	Read Count // by the agent so far
	// Posts returns the author of each result and the key of each fact from some count on, oldest first.
	Posts func(from Count) (results, facts []string, err error)
}

// A Count is a place on a board.
type Count struct{ Results, Facts int }

// A Reading lists posts by their places on a board.
type Reading struct {
	Results, Facts []int
}

// A ToolCall is one of the calls in the reply of a step.
type ToolCall struct {
	Place    string // "3.1" for the first call of step 3
	ID, Name string
	Source   Source
}

// A Source says what a call's result comes from.
type Source int

// The sources.
const (
	World   Source = iota // a user's tool
	Self                  // the agent's own state, so a playback always makes the call
	Agents                // other agents, which have tracks of their own, so likewise
	PeerLog               // a peer's log as it stood at that moment, so a playback never makes the call
)

// A Result is what a model is told of a call, before it is cut to size.
type Result struct {
	Text   string
	Images []llm.Image
	Files  []llm.File
	Failed bool
}

// A Decision is a person's answer about a call.
type Decision struct {
	Approve bool   `yaml:"approve"`
	Reason  string `yaml:"reason,omitempty"`
}

// An Ending says how an agent's work ended.
type Ending struct {
	Status string // "done", "failed" or [Stopped]
	Error  string
}

// Stopped is the status of an agent that was cancelled, or halted with its whole run.
const Stopped = "stopped"
