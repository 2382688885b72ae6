package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent/internal/reply"
	"github.com/agentteam/agentteam/internal/callid"
	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// maxRepairs bounds the second chances that an unusable answer gets.
const maxRepairs = 3

// quotedBytes is how much an error shows of the text that it is about.
const quotedBytes = 200

// read returns a response as the agent takes it: an assistant's message without its
// leading reasoning, and a reason in our own words. The model's own is not changed.
func read(resp *llm.Response) (*llm.Response, reply.Text) {
	text, taken := reply.Split(validText(resp.Message.Text)), *resp
	taken.Stop = cmp.Or(llm.StopFor(string(resp.Stop)), llm.StopEnd)
	if text.Answer != resp.Message.Text || resp.Message.Role != llm.Assistant {
		taken.Message = resp.Message.Clone()
		taken.Message.Role, taken.Message.Text = llm.Assistant, text.Answer
	}
	return &taken, text
}

// A judge decides what a reply comes to, and logs it.
type judge struct {
	*state
	headStart *headStart
	meter     *meter
	progress  *progress
	events    *reporter
}

// accept logs a reply together with whatever follows from it at once, so that a
// resumed agent never has to judge it again.
func (j *judge) accept(ctx context.Context, resp *llm.Response, text reply.Text) error {
	entry := memory.Entry{Kind: memory.KindMessage, Message: resp.Message, Reasoning: text.Reasoning, Hosted: resp.Hosted}
	if resp.Stop != llm.StopEnd {
		entry.Stop = resp.Stop
	}
	hasCalls := len(resp.Message.Calls) > 0
	var v verdict
	if hasCalls {
		v = verdict{added: text.Answer, follow: j.vetCalls(&entry, resp.Stop)}
	} else {
		v = j.vetAnswer(&entry, text, resp)
	}
	if err := j.save(ctx, &entry, v.follow); err != nil {
		return err
	}
	if resp.Stop == llm.StopEnd {
		j.agent.habits.Observe(j.gate.Model.Name, text)
	}
	j.draft = j.draft.after(&entry)
	j.events.announceReply(v.added, cmp.Or(v.whole, v.added))

	if hasCalls && !j.log.HasOpenCalls() {
		return j.progress.checkProgress(ctx)
	}
	if v.flaw == nil {
		return nil
	}
	return j.countFlaw(v.flaw, resp.Stop)
}

// countFlaw returns an error once the model has had its chances.
func (j *judge) countFlaw(flaw error, stop llm.Stop) error {
	tries := &j.progress.repairs
	if j.draft.open {
		tries = &j.draft.misses
	}
	*tries++
	if *tries > maxRepairs || stop == llm.StopRefusal {
		return fmt.Errorf("%w: %w", ErrNoAnswer, flaw)
	}
	return nil
}

// save logs a reply and what follows it.
func (j *judge) save(ctx context.Context, entry *memory.Entry, follow []memory.Entry) error {
	j.headStart.callID = ""
	if len(follow) > 0 || !j.headStart.isDue(ctx, entry.Message) {
		return j.meter.appendSpending(ctx, append([]memory.Entry{*entry}, follow...)...)
	}
	callID := entry.Message.Calls[0].ID
	if err := j.meter.appendSpending(ctx, *entry, memory.Entry{Kind: memory.KindToolStart, CallID: callID}); err != nil {
		return err
	}
	j.headStart.callID = callID
	return nil
}

// A verdict is what a reply comes to.
type verdict struct {
	added  string         // its text, without what only repeats the draft
	whole  string         // the answer that it ends, if it ends one
	flaw   error          // why it is of no use
	follow []memory.Entry // what is logged after it
}

// vetAnswer judges a reply without calls: it ends the answer, adds to it, or is of no use.
func (j *judge) vetAnswer(entry *memory.Entry, text reply.Text, resp *llm.Response) verdict {
	stop := resp.Stop
	part, misfit := j.join(text, stop)
	flaw := cmp.Or(flawIn(j.draft.text[:part.From]+text.Answer[part.Repeated:], stop), misfit)
	if flaw != nil && j.draft.open && stop != llm.StopRefusal {
		entry.Part = &memory.Part{From: len(j.draft.text), Repeated: len(text.Answer)}
		return verdict{flaw: flaw, follow: []memory.Entry{j.draft.request("That reply was dropped: " + flaw.Error() + ".")}}
	}

	v := verdict{added: text.Answer[part.Repeated:], flaw: flaw}
	answer := j.draft.text[:part.From] + v.added
	switch {
	case flaw != nil:
	case stop == llm.StopEnd:
		v.whole = answer
		v.flaw = j.flawInWhole(answer)
		if v.flaw == nil && answer != text.Answer {
			entry.Full = answer
		}
	case stop == llm.StopPaused && resp.Hosted && resp.Message.State != nil:
		entry.Part = &part // the provider goes on with its own tools, and wants nothing after it
	default:
		entry.Part = &part
		v.follow = []memory.Entry{draft{text: answer}.request("Your reply was cut off before its end.")}
	}
	if v.flaw != nil {
		v.follow = []memory.Entry{noteEntry(phrase.Unusable + v.flaw.Error() + ". Answer again, in full.")}
	}
	return v
}

// flawIn says why the text so far, ended for this reason, cannot become an answer, if it cannot.
func flawIn(text string, stop llm.Stop) error {
	blank := strings.TrimSpace(text) == ""
	switch {
	case stop == llm.StopRefusal:
		return fmt.Errorf("it is a refusal, or a filter stopped it (%s)", plain.Opening(text, quotedBytes))
	case stop != llm.StopEnd && stop != llm.StopLength && stop != llm.StopPaused:
		return fmt.Errorf("the provider ended it for the reason %.60q, so it may not be whole", stop)
	case blank && stop == llm.StopLength:
		return errors.New("the output limit was reached before the answer began, so think more briefly")
	case blank && stop == llm.StopEnd:
		return errors.New("it is empty")
	}
	return nil
}

// flawInWhole says why a text that the model has ended is no answer, if it is none.
func (j *judge) flawInWhole(text string) error {
	output := j.agent.config.Output
	value, err := output.read(text)
	if output != nil && err == nil && value == strings.TrimSpace(text) {
		return nil // the schema may well describe a call
	}
	if reply.IsCall(text, func(name string) bool { return j.specOf(name) != nil }) {
		return errors.New("it is a tool call written as text, which runs nothing: call tools only through the tool-calling interface")
	}
	return err
}

// specOf returns the tool that a model means by a name, or nil.
func (j *judge) specOf(name string) *llm.ToolSpec {
	if tool := j.agent.tool(name); tool != nil {
		return tool.Spec()
	}
	return reply.Tool(name, slices.Concat(j.log.Setup.Tools, j.agent.specs()))
}

// mend gives a call the name and the shape that its tool takes, where that loses
// nothing. It comes before hooks and approvals, so that they see what will run.
func (j *judge) mend(call *llm.ToolCall) (problem string) {
	var schema json.RawMessage
	if spec := j.specOf(call.Name); spec != nil {
		call.Name, schema = spec.Name, spec.Schema
	}
	arguments, ok := reply.Arguments(call.Arguments, schema)
	if !ok {
		return "The call did not run: its arguments are not a JSON object: " + plain.Opening(call.Arguments, quotedBytes)
	}
	call.Arguments = arguments
	return ""
}

// vetCalls makes a reply with calls fit to be sent back, and returns what follows it:
// above all, the results of the calls that must not run.
func (j *judge) vetCalls(entry *memory.Entry, stop llm.Stop) []memory.Entry {
	calls := slices.Clone(entry.Message.Calls)
	callid.Mend(calls, func(i int) string { return fmt.Sprintf("call_%d_%d", j.log.Len, i) })
	problems := make([]string, len(calls))
	for i := range calls {
		calls[i].Name = cmp.Or(calls[i].Name, "unnamed")
		switch {
		case stop == llm.StopRefusal:
			problems[i] = "The provider stopped the reply, so the call did not run."
		case stop == llm.StopLength && i == len(calls)-1:
			problems[i] = "The call was cut off by the output limit and did not run. Make it smaller."
		default:
			problems[i] = j.mend(&calls[i])
		}
	}
	follow := j.refuse(entry, calls, problems)
	j.rewrite(entry, calls)
	return follow
}

// refuse empties the calls that have a problem, and returns their results.
func (j *judge) refuse(entry *memory.Entry, calls []llm.ToolCall, problems []string) (follow []memory.Entry) {
	for i, problem := range problems {
		if problem != "" {
			calls[i].Arguments, entry.Full = "{}", memory.MessageText(entry.Message)
			j.progress.repeats.add(calls[i].Name, nil, problem)
			follow = append(follow, failure(calls[i].ID, problem))
		}
	}
	if j.draft.text != "" {
		follow = append(follow, noteEntry("Your unfinished answer was set aside for these calls. When you answer, give all of it from the start."))
	}
	return follow
}

// rewrite gives a reply its mended calls. Words beside a call are commentary, and
// are cut so that a model that rambles does not fill its window.
func (j *judge) rewrite(entry *memory.Entry, calls []llm.ToolCall) {
	original := entry.Message
	text := original.Text
	if limit := j.gate.ResultCap(); !j.gate.Off() && len(text) > limit {
		text = cut.StartEnd(text, j.gate.Cut(limit, j.log.Len))
	}
	if text != original.Text {
		entry.Full = memory.MessageText(original)
	}
	if text != original.Text || !slices.Equal(calls, original.Calls) {
		entry.Message = original.Clone()
		entry.Message.Text, entry.Message.Calls = text, calls
	}
}

func failure(callID, text string) memory.Entry {
	return memory.Entry{Kind: memory.KindMessage, Message: &llm.Message{Role: llm.Tool, CallID: callID, Text: text, IsError: true}}
}
