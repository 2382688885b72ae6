package recording

import (
	"reflect"

	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
)

// A Writer adds the events of one agent.
type Writer struct {
	recorder  *Recorder
	run, name string
	redactor  *redact.Redactor
	requests  *shortener
	models    map[string]llm.Info // as this agent knows them
	decided   map[string]bool     // by a call's place
	restarted bool
}

// Writer returns the writer for the agent at a path.
func (r *Recorder) Writer(run, path string, redactor *redact.Redactor) *Writer {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := r.runs.name(run, path)
	if r.agents[name] == nil {
		r.agents[name] = &Writer{
			recorder: r, run: run, name: name, redactor: redactor,
			requests: newShortener(), models: map[string]llm.Info{}, decided: map[string]bool{},
		}
	}
	return r.agents[name]
}

func (w *Writer) add(e *Event) {
	e.Agent = w.name
	if !e.isObservation() && e.Decision == nil {
		e.Restarted, w.restarted = w.restarted, false
	}
	_ = w.requests.follow(e) // it has just written the request itself
	w.recorder.mu.Lock()
	defer w.recorder.mu.Unlock()
	w.recorder.add(e, w.redactor)
}

func (r *Recorder) add(e *Event, redactor *redact.Redactor) {
	r.events, r.redactors = append(r.events, e), append(r.redactors, redactor)
}

// Model writes what the agent knows of a model, unless a player would assume that.
func (w *Writer) Model(info llm.Info) {
	known, ok := w.models[info.Name]
	if !ok {
		known = w.recorder.firstKnown(info)
	}
	w.models[info.Name] = info
	if !reflect.DeepEqual(known, info) {
		w.add(&Event{Model: &inline[llm.Info]{info}})
	}
}

func (r *Recorder) firstKnown(info llm.Info) llm.Info {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, ok := r.models[info.Name]; !ok {
		r.names, r.models[info.Name] = append(r.names, info.Name), info
	}
	return r.models[info.Name]
}

// An Exchange is a model call with what came of it.
type Exchange struct {
	Step    int
	Summary bool
	At      int
	Request *llm.Request // nil if it is unknown
	Failed  []Attempt
	Reply   *llm.Response // nil if there was none
}

// Exchange writes a model call.
func (w *Writer) Exchange(x Exchange) {
	e := &Event{At: x.At, Step: x.Step, Failed: x.Failed}
	if x.Request != nil {
		e.Request = w.requests.shorten(x.Request)
	}
	if x.Summary {
		e.Step, e.Summary = 0, x.Step
	} else {
		w.requests.sent = sentOf(x.Request)
	}
	if x.Reply != nil {
		e.Reply = replyOf(x.Reply)
	}
	w.add(e)
}

// Result writes the result of a call.
func (w *Writer) Result(at int, call tape.ToolCall, result tape.Result) {
	m := &llm.Message{Role: llm.Tool, CallID: call.ID, Text: result.Text, Images: result.Images, Files: result.Files, IsError: result.Failed}
	w.add(&Event{At: at, Call: call.Place, Tool: call.Name, Result: messageOf(m, true)})
}

// Decision writes the decision on a call, once.
func (w *Writer) Decision(call tape.ToolCall, d tape.Decision) {
	if !w.decided[call.Place] {
		w.decided[call.Place] = true
		w.add(&Event{Call: call.Place, Tool: call.Name, Decision: &d})
	}
}

// Results writes the authors of a board's results from some place on, unless they have been written.
func (w *Writer) Results(board string, from int, authors ...string) {
	for i, author := range authors {
		w.post(from+i, &Event{Board: board, ResultOf: author})
	}
}

// Facts is like Results, for the keys of facts.
func (w *Writer) Facts(board string, from int, keys ...string) {
	for i, key := range keys {
		w.post(from+i, &Event{Board: board, Fact: Text(key)})
	}
}

func (w *Writer) post(place int, e *Event) {
	r := w.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	e.Board = r.runs.name(w.run, e.Board)
	if id := e.column(); place == r.posted[id] {
		r.posted[id]++
		r.add(e, w.redactor)
	}
}

// HasRead writes how far the agent has now read its board.
func (w *Writer) HasRead(at int, count tape.Count) { w.add(&Event{At: at, Read: new(Count(count))}) }

// Restarted marks the agent's next event.
func (w *Writer) Restarted() { w.restarted = true }

// Allotted writes the agent's share of its team's budget, if it has one.
func (w *Writer) Allotted(tokens int) {
	if tokens > 0 {
		w.add(&Event{Share: tokens})
	}
}

// Ending writes how the agent's work ended.
func (w *Writer) Ending(e tape.Ending) { w.add(&Event{End: e.Status, Error: Text(e.Error)}) }
