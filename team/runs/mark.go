package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/runlog"
)

// A mark gives an event its number, which is one more than its position in the run's log
// of marks. It points to the entry that has the event's text, and holds none itself.
type mark struct {
	Kind agent.EventKind `json:"kind"`
	Log  string          `json:"log"`
	Pos  int             `json:"pos"`
	Nth  int             `json:"nth,omitempty"` // which of the entry's calls or approvals

	Turn   int    `json:"turn,omitempty"` // of the session
	Step   int    `json:"step,omitempty"`
	Key    string `json:"key,omitempty"`
	Asked  int    `json:"asked,omitempty"`   // 1 for a call's approval, and one more than its number for a question
	CallID string `json:"call_id,omitempty"` // the model's own, by which the result is known
	Tool   string `json:"tool,omitempty"`
	Done   bool   `json:"done,omitempty"` // that is the outcome's status

	// The agent's own rules for redaction, from its setup.
	Patterns []string `json:"patterns,omitempty"`
	Emails   bool     `json:"emails,omitempty"`

	Before *checkpoint `json:"before,omitempty"` // on some of the marks that begin a turn

	time time.Time // of the entry, by which logs are merged
}

// setupChanged is the kind of the event that comes when an agent's rules for redaction change.
const setupChanged agent.EventKind = "setup"

func marksOf(runID string) memory.LogID { return logid.Bookkeeping(memory.LogID{Run: runID}, "events") }

func readMarks(ctx context.Context, store memory.Store, runID string, from, limit int) ([]mark, error) {
	entries, err := store.Read(ctx, marksOf(runID), memory.Query{From: from, Limit: limit})
	if err != nil {
		return nil, err
	}
	marks := make([]mark, len(entries))
	for i, e := range entries {
		if err := json.Unmarshal(e.Data, &marks[i]); err != nil {
			return nil, fmt.Errorf("%w: event %d: %w", memory.ErrFormat, e.Pos+1, err)
		}
	}
	return marks, nil
}

// A cursor is what the marks so far say of one log.
type cursor struct {
	Next    int             `json:"next"` // the first entry that has no mark
	Working bool            `json:"working,omitempty"`
	Done    bool            `json:"done,omitempty"`
	Step    int             `json:"step,omitempty"`
	Calls   map[string]call `json:"calls,omitempty"` // those of the newest reply that have no result, by the model's id
}

type call struct {
	Key   string `json:"key"`
	Tool  string `json:"tool"`
	Asked int    `json:"asked,omitempty"` // as [mark.Asked]; every later pause lists that again
}

func (c cursor) clone() *cursor {
	c.Calls = maps.Clone(c.Calls)
	return &c
}

func (c *cursor) apply(k *mark) {
	c.Next, c.Working, c.Done = k.Pos+1, k.Kind != agent.Finished, k.Done
	switch k.Kind {
	case agent.Reply:
		c.Step, c.Calls = k.Step, nil
	case ToolCalled, agent.ApprovalNeeded:
		if c.Calls == nil {
			c.Calls = map[string]call{}
		}
		c.Calls[k.CallID] = call{Key: k.Key, Tool: k.Tool, Asked: k.Asked}
	case agent.ToolFinished:
		delete(c.Calls, k.CallID)
	default:
	}
}

// read returns the marks of a log's next entry, and moves past them.
func (c *cursor) read(log memory.LogID, e *memory.Entry) (marks []mark, err error) {
	switch log {
	case memory.RunLog(log.Run):
		marks, err = runMarks(log, e)
	case ordersOf(log.Run):
		marks, err = orderMarks(e)
	default:
		marks = c.agentMarks(log, e)
	}
	for i := range marks {
		k := &marks[i]
		k.Log, k.Pos, k.time = log.Agent, e.Pos, e.Time
		c.apply(k)
	}
	return marks, err
}

func runMarks(log memory.LogID, e *memory.Entry) ([]mark, error) {
	ending, err := runlog.EndingOf(e)
	switch {
	case err != nil || isPosted(log, e):
		return nil, err
	case ending == nil:
		return []mark{{Kind: team.RunStarted, Turn: runlog.TurnOf(e)}}, nil
	case ending.Status == memory.Paused:
		return []mark{{Kind: RunPaused}}, nil
	case errors.Is(ending.Err(), team.ErrSuspended):
		return []mark{{Kind: RunSuspended}}, nil
	}
	return []mark{{Kind: team.RunFinished}}, nil
}

func orderMarks(e *memory.Entry) ([]mark, error) {
	o, err := orderIn(e)
	if err != nil || o.Decision == nil {
		return nil, err
	}
	return []mark{{Kind: Decided, Key: o.Key}}, nil
}

func (c *cursor) agentMarks(log memory.LogID, e *memory.Entry) (marks []mark) {
	if !c.Working && e.Outcome == nil {
		marks = append(marks, mark{Kind: agent.Started})
	}
	switch {
	case e.Setup != nil && (e.Setup.RedactEmails || len(e.Setup.RedactPatterns) > 0):
		if marks == nil {
			marks = []mark{{Kind: setupChanged}}
		}
		marks[0].Patterns, marks[0].Emails = e.Setup.RedactPatterns, e.Setup.RedactEmails
	case e.Compaction != nil:
		marks = append(marks, mark{Kind: agent.Compacted})
	case e.Outcome != nil:
		marks = append(c.approvalMarks(e.Outcome), mark{Kind: agent.Finished, Done: e.Outcome.Status == memory.Done})
	case e.Kind != memory.KindMessage || e.Message == nil:
	case e.Message.Role == llm.Assistant:
		step := c.Step + 1
		marks = append(marks, mark{Kind: agent.Reply, Step: step})
		for i, call := range e.Message.Calls {
			key := withoutRun(log, logid.CallKey(log, step, i+1))
			marks = append(marks, mark{Kind: ToolCalled, Nth: i, Step: step, Key: key, CallID: call.ID, Tool: call.Name})
		}
	case e.Message.Role == llm.Tool:
		id := e.Message.CallID
		marks = append(marks, mark{Kind: agent.ToolFinished, Step: c.Step, Key: c.Calls[id].Key, CallID: id, Tool: c.Calls[id].Tool})
		if e.Handoff != nil {
			marks = append(marks, mark{Kind: team.HandedOff, Step: c.Step})
		}
	}
	return marks
}

// approvalMarks marks the approvals that are new and the log's own: its callers list them too.
func (c *cursor) approvalMarks(o *memory.Outcome) (marks []mark) {
	for i, a := range o.Approvals {
		for id, call := range c.Calls {
			if call.Key == KeyOf(a) && call.Asked <= a.Number {
				marks = append(marks, mark{Kind: agent.ApprovalNeeded, Nth: i, Step: c.Step, Key: call.Key, Asked: a.Number + 1, CallID: id, Tool: call.Tool})
			}
		}
	}
	return marks
}
