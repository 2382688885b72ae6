package agent

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/tools"
)

const (
	inputsKey = "inputs" // marks a note of results, and the clips that go with one
	callWidth = 120      // how much of a call's arguments titles its answer
)

// A briefing logs what the agent is to read of other agents: results, digests and excerpts.
type briefing struct {
	*state
	events *reporter
}

func (b *briefing) roomForInputs(free int) int {
	return sharedctx.InputTokens(free, len(b.agent.config.Tools) > 0)
}

// withRequest adds a team's request to the entries that are about to be logged: what was
// said before it, the message, and the results that go with it. view has what must stay.
func (b *briefing) withRequest(ctx context.Context, entries []memory.Entry, view *memory.View, brief sharedctx.Brief, history sharedctx.History) ([]memory.Entry, error) {
	brief.Item, brief.SharedInputs = "", 0 // it shares no prefix with other items
	message := brief.Message()
	if err := b.gate.Admit(view, message); err != nil {
		return nil, err
	}
	free := b.gate.Room(view) - b.gate.Counter.Message(message)
	if len(history.Exchanges) > 0 {
		said, err := b.inputsEntry(ctx, history.Record(), b.roomForInputs(free), free, b.log.Len+len(entries))
		if err != nil {
			return nil, err
		}
		entries = append(entries, said)
		free -= b.gate.Counter.Message(said.Message)
	}
	entries = append(entries, memory.Entry{Kind: memory.KindMessage, Message: message, Origin: b.origin()})
	return b.withInputs(ctx, entries, free, brief)
}

// withInputs adds a brief's inputs, if it has any, to the entries that are about to be logged.
func (b *briefing) withInputs(ctx context.Context, entries []memory.Entry, free int, brief sharedctx.Brief) ([]memory.Entry, error) {
	if len(brief.Inputs) == 0 {
		return entries, nil
	}
	inputs, err := b.inputsEntry(ctx, sharedctx.RecordOf(brief.Inputs), b.roomForInputs(free), free, b.log.Len+len(entries))
	if err != nil {
		return nil, err
	}
	inputs.Critical = b.env.Origin.Turn == 0 // in a session they would stay for all later turns
	if inputs.Full == "" && brief.SharesInputs(inputs.Message.Text) {
		inputs.Message.Shared = len(inputs.Message.Text)
	}
	return append(entries, inputs), nil
}

// inputsEntry shows a record in at most so many tokens: whole if it fits, and
// otherwise as digests. The entry, to be logged at pos, keeps all of it.
func (b *briefing) inputsEntry(ctx context.Context, record sharedctx.Record, tokens, free, pos int) (memory.Entry, error) {
	entry := noteEntry(record.Text)
	entry.Key = inputsKey
	if room := b.room(tokens, free); !b.gate.Off() && !room.Holds(record.Text) {
		digests, err := b.digests(ctx, record, room, pos)
		if err != nil {
			return memory.Entry{}, err
		}
		entry.Full, entry.Message.Text = record.Text, digests
	}
	return entry, nil
}

func (b *briefing) room(tokens, free int) sharedctx.Room {
	return sharedctx.Room{Counter: b.gate.Counter, Tokens: tokens, Free: free, Reply: b.gate.Budget.OutputReserve}
}

// readAnswers sees to it that the agent reads all that its delegates have just
// answered. If the cap on a reply's results is too small for them, they move into a note.
func (b *briefing) readAnswers(ctx context.Context) error {
	answers, calls := b.crowdedAnswers()
	if answers == nil {
		return nil
	}
	clip, err := memory.Last(ctx, b.env.Store, b.env.Log, memory.KindClip)
	if err != nil || clip != nil && clip.Key == inputsKey && clip.Pos > answers[0].Pos {
		return err
	}
	inputs := make([]sharedctx.Input, len(answers))
	for i, answer := range answers {
		entry, err := memory.At(ctx, b.env.Store, b.env.Log, answer.Pos)
		if err != nil {
			return err
		}
		inputs[i] = sharedctx.Input{Title: plain.Opening(calls[i].Arguments, callWidth), Text: entry.Text()}
		if calls[i].Name != host.DelegateTool { // whose arguments name the role
			inputs[i].Title = calls[i].Name + " " + inputs[i].Title
		}
		answers[i].Message, answers[i].Cut = &llm.Message{Role: llm.Tool, CallID: calls[i].ID, Text: sharedctx.MovedAnswer}, true
	}

	free := b.freeForNote(b.log.Len)
	unused := b.gate.Room(&b.log.View) - b.gate.Ledger(&b.log.View).Used.Total()
	tokens := sharedctx.AnswerTokens(free, unused, b.agent.config.Context.ToolResultTokens)
	note, err := b.inputsEntry(ctx, sharedctx.RecordOf(inputs), tokens, free, b.log.Len+1)
	if err != nil {
		return err
	}
	return b.log.Append(ctx, memory.Entry{Kind: memory.KindClip, Key: inputsKey, Clips: answers}, note)
}

// freeForNote returns the room that a compaction could make for the note at a position.
func (b *briefing) freeForNote(pos int) int {
	free := b.gate.Room(&b.log.View)
	for _, turn := range b.log.Turns {
		if turn[0].Critical && turn[0].Pos != pos {
			free -= b.gate.Counter.Message(turn[0].Message)
		}
	}
	if action := b.log.LastAction(); action != nil {
		free -= b.gate.Counter.Message(action[0].Message)
	}
	return max(free, 0)
}

// refitInputs has results condensed anew if the window has shrunk before the model
// could read them, as with a fallback model, or a server that takes less than was known.
// Left alone, they would be truncated.
func (b *briefing) refitInputs(ctx context.Context) error {
	if b.gate.Off() {
		return nil
	}
	for _, turn := range slices.Backward(b.log.Turns) {
		note := turn[0]
		if turn.IsAction() {
			break
		}
		if !note.Note || note.Standing {
			continue
		}
		free := b.freeForNote(note.Pos)
		const readable ratio.Ratio = 0.8 // the rest is room to work in
		if b.gate.Counter.Message(note.Message) <= readable.Of(free) {
			continue
		}
		entry, err := memory.At(ctx, b.env.Store, b.env.Log, note.Pos)
		if err != nil {
			return err
		}
		if entry.Key != inputsKey {
			continue
		}
		digests, err := b.digests(ctx, sharedctx.Reread(entry.Text()), b.room(b.roomForInputs(free), free), note.Pos)
		if err != nil {
			return err
		}
		note.Message, note.Cut = &llm.Message{Role: llm.User, Text: digests}, true
		return b.log.Append(ctx, memory.Entry{Kind: memory.KindClip, Key: inputsKey, Clips: []memory.Item{note}})
	}
	return nil
}

// crowdedAnswers returns the newest answers of delegates with their calls, unless all are whole and within the cap.
func (b *briefing) crowdedAnswers() (answers []memory.Item, calls []llm.ToolCall) {
	action := b.log.LastAction()
	if b.gate.Off() || action == nil {
		return nil, nil
	}
	size, cut := 0, false
	for i, result := range action[1:] {
		if call := action[0].Message.Calls[i]; b.agent.condenses(call.Name) && !result.Message.IsError {
			answers, calls = append(answers, result), append(calls, call)
			size += b.gate.Counter.Count(result.Message.Text)
			cut = cut || result.Cut
		}
	}
	if !cut && size <= b.gate.ResultCap() {
		return nil, nil
	}
	return answers, calls
}

// condenses reports whether a tool's results are condensed where others would be cut.
func (a *Agent) condenses(name string) bool {
	tool := a.tool(name)
	return tool != nil && tool.Shape == tools.Digest && tool.MaxTokens == 0
}
