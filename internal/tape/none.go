package tape

import (
	"context"

	"github.com/agentteam/agentteam/llm"
)

// None is the tape, and the track, of a run that is neither recorded nor played back.
type None struct{}

// Track implements [Tape].
func (None) Track(Agent) Track { return None{} }

// Plays implements [Tape].
func (None) Plays() bool { return false }

// Busy implements [Tape].
func (None) Busy(ctx context.Context) (context.Context, func()) { return ctx, func() {} }

// Info implements [Track].
func (None) Info(ctx context.Context, client *llm.Client, model llm.Model) (llm.Info, error) {
	return client.Info(ctx, model)
}

// Generate implements [Track].
func (None) Generate(ctx context.Context, call ModelCall) (*llm.Response, error) {
	return call.Client.Generate(ctx, call.Model, call.Request, call.Options)
}

// Restarted implements [Track].
func (None) Restarted() {}

// Hooked implements [Track].
func (None) Hooked() bool { return false }

// Read implements [Track].
func (None) Read(context.Context, Board) (*Reading, error) { return nil, nil }

// Share implements [Track].
func (None) Share(_ context.Context, now int) (int, error) { return now, nil }

// Behind implements [Track].
func (None) Behind() bool { return false }

// Decide implements [Track].
func (None) Decide(_ ToolCall, now *Decision) *Decision { return now }

// Invoke implements [Track].
func (None) Invoke(ctx context.Context, _ ToolCall, run func(context.Context) bool) (*Result, error) {
	run(ctx)
	return nil, nil
}

// Settle implements [Track].
func (None) Settle(context.Context, ToolCall, Result) error { return nil }

// End implements [Track].
func (None) End(context.Context, Ending) error { return nil }
