package runs

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/longtext"
	"github.com/agentteam/agentteam/team/internal/runlog"
)

// The kinds of event that a detached run has, besides those named at [Event].
const (
	ToolCalled   agent.EventKind = "tool_called"   // the model asks for a call: CallID, Tool, and its arguments in Text
	Decided      agent.EventKind = "decided"       // CallID, Approved, and the answer or the reason in Text
	RunPaused    agent.EventKind = "run_paused"    // nothing can go on until a person decides
	RunSuspended agent.EventKind = "run_suspended" // its process has left, and another will go on
)

// An Event is something that happened in a run. Of the kinds of packages team and agent, it has:
//
//   - [team.RunStarted], also at each resume, and [team.RunFinished] with Status, Output and Error
//   - [agent.Started], and [agent.Finished] with Status, Output, Error and Usage
//   - [agent.Reply] with Step, Text and Usage
//   - [agent.ToolFinished] with CallID, Tool, Failed, and the result as the model saw it in Text
//   - [agent.ApprovalNeeded] with CallID, Tool and Approval, which may be a question
//   - [team.HandedOff] with the receiver in Text
//   - [agent.Compacted] with Compaction
//   - [agent.Text], [agent.Retry] and [agent.Warning] with Step and Text, which have no number; see [Watch.Live]
//
// Approval and the run's Output are exact. All other text is redacted.
type Event struct {
	// Number counts a run's events from 1, alike in every process and at any later time.
	Number int             `json:"number,omitempty"`
	Kind   agent.EventKind `json:"kind"`
	RunID  string          `json:"run_id"`
	Time   time.Time       `json:"time"`
	Turn   int             `json:"turn,omitempty"`  // of the session, in the event that begins it
	Agent  string          `json:"agent,omitempty"` // its path
	Step   int             `json:"step,omitempty"`  // which of the agent's replies, from 1
	Text   string          `json:"text,omitempty"`

	CallID   string    `json:"call_id,omitempty"` // the same in all events of a call, and the key of its approval
	Tool     string    `json:"tool,omitempty"`
	Failed   bool      `json:"failed,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Approved *bool     `json:"approved,omitempty"`

	Status memory.Status `json:"status,omitempty"`
	Output string        `json:"output,omitempty"`
	Error  string        `json:"error,omitempty"`

	Usage      *Usage                   `json:"usage,omitempty"`
	Compaction *memory.CompactionReport `json:"compaction,omitempty"`
}

// recallTool is the agent's own tool, whose results start anywhere in a text, perhaps
// after the label by which a secret could be redacted.
const recallTool = "recall"

// event returns the event that a mark makes of its entry.
func (f *feed) event(ctx context.Context, k *mark, e *memory.Entry, rules *redact.Redactor) (Event, error) {
	event := Event{Kind: k.Kind, Time: e.Time, Agent: logid.Path(k.Log), Step: k.Step, CallID: k.Key, Tool: rules.String(k.Tool)}
	if rules != nil {
		secrets.Learn(rules, e)
	}
	switch k.Kind {
	case team.RunStarted:
		event.Agent, event.Status, event.Turn = "", memory.Running, k.Turn
	case RunPaused, RunSuspended, team.RunFinished:
		return f.endingEvent(ctx, k.Kind, e)
	case Decided:
		o, err := orderIn(e)
		if err != nil {
			return event, err
		}
		event.Agent, event.Approved, event.Text = logid.Path(o.Agent), &o.Decision.Approve, cmp.Or(o.Decision.Answer, o.Decision.Reason)
	case agent.Reply:
		event.Text, event.Usage = e.Words(), new(usageOf(*cmp.Or(e.Spend, &memory.Spend{})))
	case ToolCalled:
		event.Text = e.Message.Calls[k.Nth].Arguments
	case agent.ToolFinished:
		event.Text, event.Failed = e.Message.Text, e.Message.IsError
		if k.Tool == recallTool && !event.Failed {
			event.Text = fmt.Sprintf("(%d bytes recalled)", len(event.Text))
		}
	case agent.ApprovalNeeded:
		event.Approval = new(approvalOf(e.Outcome.Approvals[k.Nth]))
	case team.HandedOff:
		event.Text = e.Handoff.To
	case agent.Compacted:
		event.Compaction = &e.Compaction.Report
	case agent.Finished:
		o := e.Outcome
		output, err := longtext.Read(ctx, f.store, f.runID, o.OutputIn, o.Output)
		if err != nil {
			return event, err
		}
		event.Status, event.Output, event.Error = o.Status, rules.String(output), rules.String(o.Error)
		event.Usage = new(usageOf(o.Totals.Since(o.TurnStart.Totals).Spend))
	default:
	}
	event.Text = rules.String(event.Text)
	return event, nil
}

func (f *feed) endingEvent(ctx context.Context, kind agent.EventKind, e *memory.Entry) (Event, error) {
	ending, err := runlog.EndingOf(e)
	if err != nil {
		return Event{}, err
	}
	if kind == RunSuspended {
		return Event{Kind: kind, Time: e.Time, Status: memory.Running}, nil
	}
	output, err := ending.ReadOutput(ctx, f.store, f.runID)
	if err != nil {
		return Event{}, err
	}
	event := Event{Kind: kind, Time: e.Time, Status: ending.Status, Output: output}
	if kind == team.RunFinished && ending.Err() != nil {
		event.Error = ending.Err().Error() // it was stored redacted
	}
	return event, nil
}

// pageSize bounds the events, and so the entries, that a watcher holds while its reader is slow.
const pageSize = 32

// page returns the events that follow a number, up to one that this feed has numbered or read.
func (f *feed) page(ctx context.Context, after, count int) (events []Event, err error) {
	rules, err := f.redactor()
	if err != nil {
		return nil, err
	}
	err = f.inSlot(ctx, func() error {
		events, err = f.readEvents(ctx, after, min(count-after, pageSize), rules)
		return err
	})
	return events, err
}

func (f *feed) readEvents(ctx context.Context, after, limit int, rules *redact.Redactor) ([]Event, error) {
	marks, err := readMarks(ctx, f.store, f.runID, after, limit)
	if err != nil {
		return nil, err
	}
	if err := f.secrets.Sync(ctx); err != nil {
		return nil, err
	}
	entries, err := f.entriesOf(ctx, marks)
	if err != nil {
		return nil, err
	}
	events := make([]Event, len(marks))
	for i, k := range marks {
		e := entries[entryID{k.Log, k.Pos}]
		if e == nil {
			return nil, unknownRun(f.runID) // it was deleted just now
		}
		events[i], err = f.event(ctx, &k, e, rules)
		if err != nil {
			return nil, err
		}
		events[i].Number, events[i].RunID = after+i+1, f.runID
	}
	return events, nil
}

// An entryID names an entry of a run.
type entryID struct {
	log string
	pos int
}

// entriesOf reads the entries of some marks, with one query for each log.
func (f *feed) entriesOf(ctx context.Context, marks []mark) (map[entryID]*memory.Entry, error) {
	spans := map[string]memory.Query{}
	for _, k := range marks {
		span, seen := spans[k.Log]
		if !seen {
			span.From = k.Pos
		}
		span.Limit = k.Pos - span.From + 1
		spans[k.Log] = span
	}
	found := map[entryID]*memory.Entry{}
	for log, span := range spans {
		entries, err := f.store.Read(ctx, memory.LogID{Run: f.runID, Agent: log}, span)
		if err != nil {
			return nil, err
		}
		for i := range entries {
			found[entryID{log, entries[i].Pos}] = &entries[i]
		}
	}
	return found, nil
}
