package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// maxRepairs bounds the second chances that an unusable answer gets.
const maxRepairs = 3

// accept logs a reply together with whatever follows from it at once, so that a
// resumed agent never has to judge it again.
func (s *Session) accept(ctx context.Context, resp *llm.Response) error {
	entries := []memory.Entry{{Kind: memory.KindMessage, Message: resp.Message, Spend: s.takeSpend()}}
	if resp.Message.Role != llm.Assistant {
		entries[0].Message = resp.Message.Clone()
		entries[0].Message.Role = llm.Assistant
	}
	var flaw error
	if len(resp.Message.Calls) > 0 {
		entries = append(entries, s.vetCalls(&entries[0], resp.Stop)...)
	} else if flaw = s.flawIn(resp); flaw != nil {
		entries = append(entries, noteEntry("That is not a usable answer: "+flaw.Error()+". Answer again."))
	}
	if err := s.log.Append(ctx, entries...); err != nil {
		return err
	}
	s.announce(Event{Kind: Reply, Text: resp.Message.Text})

	if len(resp.Message.Calls) > 0 && !s.log.HasOpenCalls() {
		return s.checkProgress(ctx)
	}
	if flaw != nil {
		if s.repairs++; s.repairs > maxRepairs || resp.Stop == llm.StopRefusal {
			return fmt.Errorf("%w: %w", ErrNoAnswer, flaw)
		}
	}
	return nil
}

// flawIn says why a reply without calls cannot be the answer, if it cannot.
func (s *Session) flawIn(resp *llm.Response) error {
	switch {
	case resp.Stop == llm.StopRefusal:
		return fmt.Errorf("it is a refusal (%s)", plain.Opening(resp.Message.Text, 200))
	case resp.Stop == llm.StopLength:
		return errors.New("it was cut off by the output limit, so it has to be shorter")
	case strings.TrimSpace(resp.Message.Text) == "":
		return errors.New("it is empty")
	}
	_, err := s.agent.config.Output.read(resp.Message.Text)
	return err
}

// vetCalls makes a reply with calls fit to be sent back, and returns the results
// of the calls that must not run.
func (s *Session) vetCalls(reply *memory.Entry, stop llm.Stop) (refusals []memory.Entry) {
	original := reply.Message
	text, calls := original.Text, slices.Clone(original.Calls)
	for i := range calls {
		call := &calls[i]
		if call.ID == "" || slices.ContainsFunc(calls[:i], func(other llm.ToolCall) bool { return other.ID == call.ID }) {
			call.ID = fmt.Sprintf("call_%d_%d", s.log.Len, i)
		}
		call.Name = cmp.Or(call.Name, "unnamed")
		arguments, problem := strings.TrimSpace(call.Arguments), ""
		switch {
		case stop == llm.StopRefusal:
			problem = "The provider stopped the reply, so the call did not run."
		case stop == llm.StopLength && i == len(calls)-1:
			problem = "The call was cut off by the output limit and did not run. Make it smaller."
		case arguments == "":
			call.Arguments = "{}"
		case arguments[0] != '{' || !json.Valid([]byte(arguments)):
			problem = "The call did not run: its arguments are not a JSON object: " + plain.Opening(arguments, 200)
		}
		if problem != "" {
			call.Arguments, reply.Full = "{}", memory.MessageText(original)
			s.repeats.add(call.Name, nil, problem)
			refusals = append(refusals, failure(call.ID, problem))
		}
	}
	if limit := s.gate.ResultCap(); !s.gate.Off() && len(text) > limit {
		// Words beside a call are commentary, and a model that rambles must not fill its window.
		if text = cut.StartEnd(text, cut.Limit{Tokens: limit, Counter: s.gate.Counter, Handle: s.log.Len}); text != original.Text {
			reply.Full = memory.MessageText(original)
		}
	}
	if text != original.Text || !slices.Equal(calls, original.Calls) {
		reply.Message = original.Clone()
		reply.Message.Text, reply.Message.Calls = text, calls
	}
	return refusals
}

func failure(callID, text string) memory.Entry {
	return memory.Entry{Kind: memory.KindMessage, Message: &llm.Message{Role: llm.Tool, CallID: callID, Text: text, IsError: true}}
}
