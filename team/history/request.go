package history

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A Request is what a step sent, before any hook changed it, and what came back.
// Images and files have their type and no data, and a provider's opaque state is left out.
type Request struct {
	Agent    string          `json:"agent"`
	Step     int             `json:"step"`
	Model    string          `json:"model"`
	Ledger   Ledger          `json:"ledger"`
	Tools    []*llm.ToolSpec `json:"tools,omitempty"`
	Messages []*llm.Message  `json:"messages"`
	Reply    *llm.Message    `json:"reply,omitempty"` // nil if the step was never answered
	Spend    memory.Spend    `json:"spend"`
}

// Request rebuilds the request of a step, counted from 1. If the agent has no
// answer yet, the step after its last is the one that it was about to make, or failed in.
func (r *Run) Request(ctx context.Context, path string, step int) (*Request, error) {
	if _, err := r.find(path); err != nil {
		return nil, err
	}
	f := r.newFold()
	for e, err := range memory.Entries(ctx, r.store, r.log(path), 0) {
		if err == nil && isReply(&e) && f.view.Totals.Steps+1 == step && f.view.Task != nil {
			req := f.request(path)
			req.Reply, req.Spend = f.message(e.Message), spendOf(&e)
			return req, nil
		}
		if err == nil {
			err = f.apply(&e)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the log of %s: %w", path, err)
		}
	}
	last := f.view.Totals.Steps
	if f.view.Task != nil && f.view.Answer() == nil && !f.view.HasOpenCalls() {
		last++
		if step == last {
			return f.request(path), nil
		}
	}
	if last == 0 {
		return nil, fmt.Errorf("%s has made no model call of its own", path)
	}
	return nil, fmt.Errorf("%s has no step %d; choose one from 1 to %d", path, step, last)
}

func (f *fold) request(path string) *Request {
	prompt := f.view.Prompt()
	req := &Request{Agent: path, Step: f.view.Totals.Steps + 1, Model: f.view.Setup.Model.Name, Ledger: f.ledger()}
	for _, tool := range prompt.Tools {
		schema := json.RawMessage(f.run.Redact(string(tool.Schema)))
		req.Tools = append(req.Tools, &llm.ToolSpec{Name: tool.Name, Description: f.redact(tool.Description), Schema: schema})
	}
	for _, m := range prompt.Messages {
		req.Messages = append(req.Messages, f.message(m))
	}
	return req
}

func (f *fold) message(m *llm.Message) *llm.Message {
	shown := &llm.Message{Role: m.Role, Text: f.redact(m.Text), CallID: m.CallID, IsError: m.IsError}
	for _, call := range m.Calls {
		shown.Calls = append(shown.Calls, llm.ToolCall{ID: call.ID, Name: f.redact(call.Name), Arguments: f.redact(call.Arguments)})
	}
	for _, image := range m.Images {
		shown.Images = append(shown.Images, llm.Image{MediaType: image.MediaType})
	}
	for _, file := range m.Files {
		shown.Files = append(shown.Files, llm.File{Name: f.redact(file.Name), MediaType: file.MediaType})
	}
	shown.Citations = f.run.redactCitations(m.Citations)
	return shown
}
