package agent

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy/gate"
	"github.com/agentteam/agentteam/tools"
)

const (
	mostBytesPerToken      = 8 // in any usual text
	maxResultSummaryTokens = 2000
)

// logResult logs a job's result, whole, with the part of it that the prompt shows.
func (tr *toolRunner) logResult(ctx context.Context, j *job, also ...memory.Entry) error {
	text := j.result.Text
	if j.err != nil {
		text, j.result.Images, j.result.Files = plain.Valid(j.err.Error()), nil, nil
	}
	whole := &llm.Message{Role: llm.Tool, CallID: j.call.ID, Text: cmp.Or(text, "(no output)"), Images: j.result.Images, Files: j.result.Files, IsError: j.err != nil}
	if err := tr.track.Settle(ctx, tr.taped(j), tape.Result{Text: whole.Text, Images: whole.Images, Files: whole.Files, Failed: whole.IsError}); err != nil {
		return err
	}
	shown := whole
	if j.tool != nil {
		shown = tr.shaped(j.tool, whole, tr.gate.ResultCap(), tr.log.Len)
	}
	tr.progress.noteAction(j, text)
	return tr.saveResult(ctx, j, whole, shown, also)
}

func (tr *toolRunner) saveResult(ctx context.Context, j *job, whole, shown *llm.Message, also []memory.Entry) error {
	entries := append([]memory.Entry{{Kind: memory.KindMessage, Message: shown, Reply: tr.log.LastAction()[0].Pos}}, also...)
	if shown != whole {
		entries[0].Full = whole.Text
	}
	if j.tool == nil {
		entries[0].Key = j.call.Name // by which recall leaves its own results out of a search
		entries[0].Again, tr.recaller.broughtBack = tr.recaller.broughtBack, nil
	} else {
		entries[0].Again = gate.Refetched(&tr.log.View, llm.ToolCall{Name: j.call.Name, Arguments: string(j.call.Arguments)}, shown.Text)
		entries[0].Critical = j.tool.Critical && j.err == nil
		if j.err == nil {
			entries[0].Handoff = j.handoff.Load()
		}
	}
	if err := tr.log.Append(ctx, entries...); err != nil {
		return err
	}
	tr.events.announce(Event{Kind: ToolFinished, CallID: j.call.Key, Tool: j.call.Name, Text: showable(j.call.Name, shown), Failed: j.err != nil})
	return nil
}

// showable returns a result as people may see it. What recall returns starts
// anywhere, perhaps after the label by which a secret could be redacted.
func showable(tool string, result *llm.Message) string {
	if tool == recallName && !result.IsError {
		return fmt.Sprintf("(%d bytes recalled)", len(result.Text))
	}
	return result.Text
}

// shaped returns a result with at most limit tokens of text, or the result itself if it needs no cut.
func (tr *toolRunner) shaped(tool *tools.Tool, result *llm.Message, limit, pos int) *llm.Message {
	if tr.gate.Off() {
		return result
	}
	limit = min(limit, cmp.Or(tool.MaxTokens, limit))
	if tool.Shape != tools.Table && tr.fits(result, limit) {
		return result
	}
	to := tr.gate.Cut(limit, pos)
	text := tool.Shape.CutTo(result.Text, tools.Limit{Tokens: to.Tokens, Counter: to.Counter, Handle: to.Handle})
	if text == result.Text {
		return result
	}
	short := result.Clone()
	short.Text = text
	return short
}

// fits counts a result only if its length leaves that in doubt. The count then serves the prompt too.
func (tr *toolRunner) fits(result *llm.Message, limit int) bool {
	counter := tr.gate.Counter
	return counter.AtMost(result) <= limit || len(result.Text) <= mostBytesPerToken*limit && counter.Message(result) <= limit
}

// capBatch makes the results of one reply share one cap, and has long results
// summarised where their tool asks for that. No request has held them yet, so the
// cached prefix is untouched.
func (tr *toolRunner) capBatch(ctx context.Context) error {
	action := tr.log.LastAction()
	results, calls := action[1:], action[0].Message.Calls
	if tr.gate.Off() || tr.surelyFit(results) {
		return nil
	}
	sizes := make([]int, len(results))
	for i, result := range results {
		sizes[i] = tr.gate.Counter.Count(result.Message.Text)
	}

	var clips []memory.Item
	for i, share := range cut.Shares(sizes, tr.gate.ResultCap()) {
		result, tool := results[i], tr.agent.tool(calls[i].Name)
		summarised := tool != nil && tool.Shape == tools.Summary && !result.Message.IsError
		if tool == nil || share >= sizes[i] && (!summarised || !result.Cut) {
			continue
		}
		whole := result.Message.Clone()
		whole.Text = tr.whole(ctx, result)
		short := tr.shaped(tool, whole, share, result.Pos)
		if summarised {
			short = cmp.Or(tr.summarisedResult(ctx, calls[i], whole, share, result.Pos), short)
		}
		result.Message, result.Cut = short, true
		clips = append(clips, result)
	}
	if len(clips) == 0 {
		return nil
	}
	return tr.log.Append(ctx, memory.Entry{Kind: memory.KindClip, Clips: clips})
}

// surelyFit reports, with no counting, whether the results of one reply are whole and within their cap.
func (tr *toolRunner) surelyFit(results []memory.Item) bool {
	size := 0
	for _, result := range results {
		if result.Cut {
			return false
		}
		size += len(result.Message.Text)
	}
	return len(results) == 1 || size <= tr.gate.ResultCap()
}

// summarisedResult returns a model's summary of a result, or nil if none that fits can be had.
func (tr *toolRunner) summarisedResult(ctx context.Context, call llm.ToolCall, whole *llm.Message, limit, pos int) *llm.Message {
	heading := tr.gate.Marker(fmt.Sprintf("a summary of %d tokens follows", tr.gate.Counter.Count(whole.Text)), pos) + "\n"
	limit -= tr.gate.Counter.Count(heading)
	summary := tr.compactor.summarise(ctx, gate.Assignment{
		Material:  []*llm.Message{{Role: llm.Assistant, Calls: []llm.ToolCall{call}}, whole},
		Form:      "Keep what the call was made to find, with exact figures, names and errors.",
		MaxTokens: min(limit, maxResultSummaryTokens),
	})
	if summary == "" || tr.gate.Counter.Count(summary) > limit {
		return nil
	}
	short := whole.Clone()
	short.Text = heading + summary
	return short
}
