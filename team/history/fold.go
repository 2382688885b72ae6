package history

import (
	"fmt"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/policy/gate"
)

// A Ledger is what a prompt used of the window. A log does not hold the budget of each segment.
type Ledger struct {
	Window        int             `json:"window"`
	OutputReserve int             `json:"output_reserve"`
	Usable        int             `json:"usable"`
	Used          policy.Segments `json:"used"`
}

// A fold goes through a log as its agent did, and measures with a gate of its own.
type fold struct {
	view   memory.View
	config policy.Config
	gate   *gate.Gate
	sent   Ledger // of the request that the newest reply answered
	run    *Run
}

func (r *Run) newFold() *fold { return &fold{run: r} }

func (f *fold) redact(text string) string { return f.run.Redact(text) }

func (f *fold) apply(e *memory.Entry) error {
	if f.gate == nil && (isReply(e) || e.Kind == memory.KindTask) {
		return fmt.Errorf("%w: entry %d comes before any setup", memory.ErrFormat, e.Pos)
	}
	if isReply(e) {
		f.sent = f.ledger()
		req := f.view.Prompt()
		size, _ := f.gate.Check(req) // it was sent, so it fitted
		f.gate.Observe(req, size, spendOf(e).Input)
	}
	if err := f.view.Apply(e); err != nil || e.Kind != memory.KindSetup {
		return err
	}
	f.config.Strategy, f.config.OutputReserve = policy.Smart, e.Setup.OutputReserve // any strategy counts alike
	if f.gate == nil || f.gate.Model.Name != e.Setup.Model.Name {
		f.gate = gate.New(&f.config)
	}
	return f.gate.Resize(e.Setup.Model)
}

func (f *fold) ledger() Ledger {
	l := f.gate.Ledger(&f.view)
	return Ledger{l.Budget.Window, f.view.Setup.OutputReserve, l.Budget.Usable, l.Used}
}

func isReply(e *memory.Entry) bool {
	return e.Kind == memory.KindMessage && e.Message != nil && e.Message.Role == llm.Assistant
}

func isResult(e *memory.Entry) bool {
	return e.Kind == memory.KindMessage && e.Message != nil && e.Message.Role == llm.Tool
}

func spendOf(e *memory.Entry) memory.Spend {
	if e.Spend == nil {
		return memory.Spend{}
	}
	return *e.Spend
}
