package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/history"
	"github.com/agentteam/agentteam/team/internal/longtext"
)

// To show something new, give it a kind of item here and an entry in the kinds of
// page/items.js, or add a panel to those of page/agent.js.

// An item is a row of a transcript: a message, or a call with its result.
type item struct {
	Pos      int    `json:"pos"`  // of a call: its result's, or until then its reply's
	Step     int    `json:"step"` // the steps taken by then
	Kind     string `json:"kind"` // one of the kinds in page/items.js
	Text     string `json:"text,omitempty"`
	Forms    []form `json:"forms,omitempty"`
	Abridged bool   `json:"abridged,omitempty"` // the report lacks the middle of one of its texts

	// Of a call.
	Name   string   `json:"name,omitempty"`   // the tool, or the role that a brief is for
	Input  string   `json:"input,omitempty"`  // the arguments, or the brief
	Agents []string `json:"agents,omitempty"` // those that it started
	Open   bool     `json:"open,omitempty"`
	Failed bool     `json:"failed,omitempty"`
	Again  []int    `json:"again,omitempty"`

	time   time.Time
	prompt *llm.Message // as the newest prompt to have it showed it
}

// A form is what the model saw in the place of a whole message, from a step on.
type form struct {
	From int    `json:"from"`
	Text string `json:"text"`
}

// A transcript is an agent's log on its way to items.
type transcript struct {
	*scribe
	log    memory.LogID
	view   memory.View
	isStep bool // the log is a Go function's
	items  []*item
	at     map[int]*item    // by position
	calls  map[string]*item // of the newest reply, by id
}

func (s *scribe) transcript(ctx context.Context, agent *history.Agent) ([]*item, error) {
	t := &transcript{scribe: s, log: memory.LogID{Run: s.run.RunID, Agent: agent.Path}, items: []*item{}, at: map[int]*item{}}
	for e, err := range memory.Entries(ctx, s.store, t.log, 0) {
		if err == nil {
			err = t.read(ctx, &e)
		}
		if err != nil {
			return nil, err
		}
	}
	return t.items, nil
}

func (t *transcript) read(ctx context.Context, e *memory.Entry) error {
	system := t.view.System
	if err := t.view.Apply(e); err != nil {
		return err
	}
	switch e.Kind {
	case memory.KindSetup:
		if now := t.view.System; now != nil && (system == nil || system.Text != now.Text) {
			t.add(e, "instructions", now.Text)
		}
	case memory.KindTask:
		t.addMessage(e, "task")
	case memory.KindMessage:
		t.readMessage(e)
	case memory.KindNote:
		t.readNote(e)
	case memory.KindAside:
		if e.Full != "" {
			t.add(e, "summary", e.Full)
		}
	case memory.KindClip:
		t.reshape(e.Clips)
	case memory.KindCompaction:
		t.reshape(slices.Concat(e.Compaction.Turns...))
		t.add(e, "compaction", "")
	case memory.KindOutcome:
		return t.readOutcome(ctx, e)
	case memory.KindRecord:
		t.isStep = t.isStep || e.Key == memory.StepKey
	case memory.KindToolStart, memory.KindToolWait:
	}
	return nil
}

func (t *transcript) readMessage(e *memory.Entry) {
	switch m := e.Message; m.Role {
	case llm.Assistant:
		t.addMessage(e, "reply")
		t.calls = map[string]*item{}
		for i, c := range m.Calls {
			it := t.call(c, logid.CallKey(t.log, t.view.Totals.Steps, i+1))
			it.Pos, it.Step = e.Pos, t.view.Totals.Steps
			t.items, t.calls[c.ID] = append(t.items, it), it
		}
	case llm.Tool:
		if it := t.calls[m.CallID]; it != nil {
			it.Pos, it.Open, it.Failed, it.Again = e.Pos, false, m.IsError, e.Again
			t.fill(it, e)
		}
	case llm.User, llm.System:
		t.addMessage(e, "user")
	}
}

func (t *transcript) readNote(e *memory.Entry) {
	if e.Peers != nil { // the facts that peers have shared are logged with it, just before
		for _, it := range slices.Backward(t.items) {
			if it.Kind != "fact" || !it.time.Equal(e.Time) {
				break
			}
			it.Kind = "shared"
		}
	}
	switch {
	case e.Message == nil:
	case e.Peers != nil:
		t.addMessage(e, "peers")
	case e.Fact != nil:
		t.addMessage(e, "fact")
	case e.Critical, strings.HasPrefix(e.Text(), phrase.Results): // only inputs are critical, but not those of a session
		t.addMessage(e, "inputs")
	default:
		t.addMessage(e, "note")
	}
}

func (t *transcript) readOutcome(ctx context.Context, e *memory.Entry) error {
	o := e.Outcome
	output, err := longtext.Read(ctx, t.store, t.log.Run, o.OutputIn, o.Output)
	switch {
	case err != nil:
		return err
	case o.Status == memory.Omitted:
		t.add(e, "omitted", "Its condition did not hold.")
	case t.isStep && o.Status == memory.Done:
		t.add(e, "step", output)
	case t.view.Setup == nil && output != "": // an agent's is its last reply
		t.add(e, "joined", output)
	case o.Status == memory.Failed || o.Status == memory.Stopped:
		t.add(e, string(o.Status), o.Error)
	}
	return nil
}

func (t *transcript) add(e *memory.Entry, kind, text string) *item {
	it := &item{Pos: e.Pos, Step: t.view.Totals.Steps, Kind: kind, time: e.Time}
	it.Text = t.show(it, text)
	t.items = append(t.items, it)
	return it
}

func (t *transcript) addMessage(e *memory.Entry, kind string) { t.fill(t.add(e, kind, ""), e) }

// fill gives an item the whole text of an entry's message.
func (t *transcript) fill(it *item, e *memory.Entry) {
	it.Text = t.show(it, cmp.Or(e.Full, e.Message.Text)) + attachments(e.Message)
	it.prompt, t.at[e.Pos] = e.Message, it
	if e.Full != "" {
		t.addForm(it, e.Message)
	}
}

// reshape notes the messages that prompts show differently from here on.
func (t *transcript) reshape(kept []memory.Item) {
	for _, now := range kept {
		if it := t.at[now.Pos]; it != nil && !history.ReadsAlike(it.prompt, now.Message) {
			t.addForm(it, now.Message)
		}
	}
}

func (t *transcript) addForm(it *item, m *llm.Message) {
	next := t.view.Totals.Steps + 1
	it.Forms = slices.DeleteFunc(it.Forms, func(f form) bool { return f.From == next }) // it was never sent
	it.Forms, it.prompt = append(it.Forms, form{next, t.show(it, strings.TrimPrefix(memory.MessageText(m), "\n")) + attachments(m)}), m
}
