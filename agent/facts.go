package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

const rememberName = "remember"

var (
	rememberSpec = &llm.ToolSpec{
		Name:        rememberName,
		Description: "Keep a fact in your context for good. The same key corrects it.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"key":{"type":"string"},"value":{"type":"string"}},"required":["key","value"]}`),
	}
	lastingRememberSpec = describedFurther(rememberSpec, " You will know it in later conversations too, so keep only what will still hold then.")
)

func describedFurther(spec *llm.ToolSpec, more string) *llm.ToolSpec {
	return &llm.ToolSpec{Name: spec.Name, Description: spec.Description + more, Schema: spec.Schema}
}

// memorySpecs returns recall and remember, described as they work for this agent.
func (p *preamble) memorySpecs() []*llm.ToolSpec {
	switch shared := p.budget != nil; {
	case shared && p.lasts():
		return []*llm.ToolSpec{lastingSharedRecallSpec, lastingRememberSpec}
	case shared:
		return []*llm.ToolSpec{sharedRecallSpec, rememberSpec}
	case p.lasts():
		return []*llm.ToolSpec{lastingRecallSpec, lastingRememberSpec}
	}
	return []*llm.ToolSpec{recallSpec, rememberSpec}
}

// ErrFactsFull refuses a fact that would take the facts past a tenth of the usable budget.
var ErrFactsFull = errors.New("there is no room for that fact")

// Remember saves a fact, which the agent takes up at its next step and then keeps in
// every prompt. If there is no room for it, that run ends with [ErrFactsFull].
func (s *Session) Remember(fact memory.Fact) error {
	if err := checkFact(fact); err != nil {
		return err
	}
	return s.deliver(delivery{Fact: fact})
}

func checkFact(fact memory.Fact) error {
	if strings.TrimSpace(fact.Key) == "" || fact.Value == "" {
		return errors.New("a fact needs a key and a value")
	}
	return nil
}

func (p *preamble) admitFacts(facts []memory.Fact) error {
	if p.gate.Off() || len(facts) == 0 {
		return nil
	}
	const factsShare ratio.Ratio = 0.1 // they are in every prompt, and no compaction shortens them
	size, room := p.gate.Counter.Count(memory.FactsText(facts...)), factsShare.Of(p.gate.Usable())
	if size > room {
		return fmt.Errorf("%w: the facts would take %d tokens, and may have %d; shorten it, or replace one by its key", ErrFactsFull, size, room)
	}
	return nil
}

// unknown returns those of some facts that the log does not have.
func (p *preamble) unknown(facts []memory.Fact) []memory.Fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f memory.Fact) bool { return slices.Contains(p.log.Facts, f) })
}

// factEntries returns the entries that add facts, if there is room for them.
func (p *preamble) factEntries(facts []memory.Fact) (entries []memory.Entry, err error) {
	if len(facts) == 0 {
		return nil, nil
	}
	for _, fact := range facts {
		entries = append(entries, factEntry(fact))
	}
	return entries, p.admitFacts(memory.WithFact(p.log.Facts, facts...))
}

func factEntry(fact memory.Fact) memory.Entry {
	fact = memory.Fact{Key: validText(fact.Key), Value: validText(fact.Value)}
	entry := noteEntry(memory.FactsText(fact))
	entry.Fact = &fact
	return entry
}

// remember is the model's way to set a fact. Under the shared policy it becomes the team's,
// and in a scope it lasts.
func (p *preamble) remember(ctx context.Context, arguments []byte) (string, []memory.Entry, error) {
	var args struct {
		Key   string
		Value json.RawMessage // models give numbers and lists as they are
	}
	if err := json.Unmarshal(arguments, &args); err != nil {
		return "", nil, err
	}
	fact := memory.Fact{Key: args.Key}
	if json.Unmarshal(args.Value, &fact.Value) != nil {
		fact.Value = string(args.Value)
	}
	if err := checkFact(fact); err != nil {
		return "", nil, err
	}
	if slices.Contains(p.log.Facts, fact) {
		return "Already remembered.", nil, p.bequeath(ctx, fact) // it may have come from a peer
	}
	err := p.admitFacts(memory.WithFact(p.log.Facts, fact))
	if err == nil && p.budget != nil {
		err = p.host.Peers().PostFact(ctx, fact, p.admitFacts)
	}
	if err == nil {
		err = p.bequeath(ctx, fact)
	}
	if err != nil {
		return "", nil, err
	}
	return "Remembered.", []memory.Entry{factEntry(fact)}, nil
}
