package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/history"
)

// ReadRun returns the conversation of each agent of a stored run that took a step,
// with its tool results uncut. The runtime's notes are played as user messages.
func ReadRun(ctx context.Context, store memory.Store, runID string) ([]Conversation, error) {
	run, err := history.Open(ctx, store, runID)
	if err != nil {
		return nil, err
	}
	var conversations []Conversation
	for _, a := range run.Agents {
		switch s, err := readLog(ctx, store, memory.LogID{Run: runID, Agent: a.Path}); {
		case err == nil:
			conversations = append(conversations, Conversation{s.name, []*script{s}})
		case !errors.Is(err, errNoReply):
			return nil, fmt.Errorf("reading the log of %s: %w", a.Path, err)
		}
	}
	if len(conversations) == 0 {
		return nil, fmt.Errorf("no agent of run %s has taken a step, so there is nothing to replay", runID)
	}
	return conversations, nil
}

func readLog(ctx context.Context, store memory.Store, log memory.LogID) (*script, error) {
	w := newScriptWriter(log.Run + "/" + log.Agent)
	var view memory.View
	for e, err := range memory.Entries(ctx, store, log, 0) {
		if err == nil {
			err = view.Apply(&e)
		}
		if err == nil && e.Message != nil {
			err = w.add(uncut(&e))
		}
		if err != nil {
			return nil, err
		}
		if e.Kind == memory.KindSetup {
			for _, tool := range e.Setup.Tools {
				if !slices.Contains(ownTools, tool.Name) {
					w.declare(tool.Name, tool.Description, tool.Schema)
				}
			}
		}
	}
	if view.System != nil {
		w.system = view.System.Text
	}
	return w.finish()
}

func uncut(e *memory.Entry) *llm.Message {
	m := e.Message.Clone()
	if m.Role == llm.Tool {
		m.Text = e.Text()
	}
	return m
}
