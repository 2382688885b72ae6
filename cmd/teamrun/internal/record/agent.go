package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/recording"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// An agent goes through one log, and writes down what came into it from outside.
type agent struct {
	writer    *recording.Writer
	entries   []memory.Entry
	decisions decisions
	// keepsStops is for a run that has to be resumed in a playback too, since it failed and was
	// tried again. Any other plays as if it had never been stopped.
	keepsStops bool

	view      memory.View
	summaries []*memory.Entry // that have not been written yet
	stoppedAt int             // the position of its newest outcome
}

// wasRetried reports whether the agent went on after a failure.
func (a *agent) wasRetried() bool {
	return slices.ContainsFunc(a.entries[:len(a.entries)-1], func(e memory.Entry) bool {
		return e.Outcome != nil && e.Outcome.Status == memory.Failed
	})
}

func (a *agent) write(pos int) error {
	e, step := &a.entries[pos], a.view.Totals.Steps+1
	switch {
	case e.Setup != nil:
		a.writeSetup(e.Setup.Model, step)
	case e.Peers != nil && e.Kind == memory.KindNote && e.Peers.ResultsRead+e.Peers.FactsRead > 0:
		a.writer.HasRead(a.batchStart(pos), tape.Count{Results: e.Peers.ResultsRead, Facts: e.Peers.FactsRead})
	case e.Kind == memory.KindAside:
		a.summaries = append(a.summaries, e)
	case e.Compaction != nil || e.Kind == memory.KindClip:
		a.writeSummaries(e)
	case e.Outcome != nil:
		a.writeOutcome(pos)
	case e.Kind != memory.KindMessage || e.Message == nil:
	case e.Message.Role == llm.Assistant:
		a.writeSummaries(e)
		a.writer.Exchange(recording.Exchange{Step: step, At: pos, Request: a.view.Prompt(), Reply: replyOf(e)})
	case e.Message.Role == llm.Tool && e.Reply > 0: // the others are the runtime's, of calls that did not run
		a.writeResult(e)
	}
	if err := a.view.Apply(e); err != nil {
		return err
	}
	if last := pos == len(a.entries)-1; last && e.Outcome == nil { // its process died, or is still at work
		a.writer.Ending(tape.Ending{Status: tape.Stopped, Error: "its log ends here"})
	}
	return nil
}

// batchStart returns the position of the first entry that was saved together with one.
func (a *agent) batchStart(pos int) int {
	for pos > 0 && a.entries[pos-1].Fact != nil && a.entries[pos-1].Time.Equal(a.entries[pos].Time) {
		pos--
	}
	return pos
}

// writeSetup also writes the failure that is all that can make an agent change its model while it works.
func (a *agent) writeSetup(model llm.Info, step int) {
	atWork := a.view.Setup != nil && a.view.Outcome == nil
	if atWork && a.view.Setup.Model.Name != model.Name {
		failure := recording.Attempt{Kind: "unavailable", Error: "the model failed, and the fallback took over"}
		a.writer.Exchange(recording.Exchange{Step: step, At: a.view.Len, Request: a.view.Prompt(), Failed: []recording.Attempt{failure}})
	}
	a.writer.Model(model)
}

// writeSummaries writes the side calls that led to an entry. They wait for it, since after a stop
// the agent may have come to need other summaries, or none.
func (a *agent) writeSummaries(outcome *memory.Entry) {
	summaries := slices.DeleteFunc(a.summaries, func(e *memory.Entry) bool { return e.Pos < a.stoppedAt && !isUsedBy(e, outcome) })
	if outcome.Compaction == nil && len(summaries) > 0 { // a plan may turn out to change nothing
		a.writer.Allotted(summaries[0].Share)
	}
	a.writer.Allotted(outcome.Share)
	for _, e := range summaries {
		reply := &llm.Response{Message: &llm.Message{Role: llm.Assistant, Text: e.Full}, Stop: llm.StopEnd}
		a.writer.Exchange(recording.Exchange{Step: a.view.Totals.Steps + 1, Summary: true, At: e.Pos, Reply: withSpend(reply, e.Spend)})
	}
	a.summaries = nil
}

func isUsedBy(summary, e *memory.Entry) bool {
	if e.Compaction == nil {
		return e.Kind == memory.KindClip
	}
	return slices.ContainsFunc(e.Compaction.Episodes, func(episode *memory.Episode) bool {
		return episode != nil && summary.Full != "" && strings.Contains(episode.Summary, summary.Full)
	})
}

func (a *agent) writeOutcome(pos int) {
	outcome := a.entries[pos].Outcome
	resumed := outcome.Status == memory.Stopped && a.goesOnAfter(pos)
	if outcome.Status != memory.Paused && (!resumed || a.keepsStops) {
		a.writer.Ending(tape.Ending{Status: string(outcome.Status), Error: outcome.Error})
	}
	a.stoppedAt = pos
	if outcome.Status != memory.Done {
		a.writer.Restarted()
	}
}

// goesOnAfter reports whether the agent took up the same work again, and not a new message.
func (a *agent) goesOnAfter(pos int) bool {
	for _, e := range a.entries[pos+1:] {
		switch {
		case e.Kind != memory.KindMessage || e.Message == nil:
		case e.Message.Role == llm.User:
			return false
		case e.Message.Role == llm.Assistant || e.Reply > 0:
			return true
		}
	}
	return pos < len(a.entries)-1
}

func (a *agent) writeResult(e *memory.Entry) {
	action := a.view.LastAction()
	if action == nil {
		return // and the view refuses the entry
	}
	m := e.Message
	for i, made := range action[0].Message.Calls {
		if made.ID != m.CallID {
			continue
		}
		call := tape.ToolCall{Place: fmt.Sprintf("%d.%d", a.view.Totals.Steps, i+1), ID: made.ID, Name: made.Name}
		if decision, needed := a.decisions.on(call); needed {
			a.writer.Decision(call, decision)
		}
		a.writer.Result(e.Pos, call, tape.Result{Text: e.Text(), Images: m.Images, Files: m.Files, Failed: m.IsError})
	}
}

// replyOf returns a reply as its model gave it.
func replyOf(e *memory.Entry) *llm.Response {
	resp := &llm.Response{Message: e.Message, Stop: cmp.Or(e.Stop, llm.StopEnd), Hosted: e.Hosted}
	if e.Stop == "" && e.Part != nil && e.Part.Repeated < len(e.Message.Text) { // an earlier release kept no reason
		resp.Stop = llm.StopLength
	}
	if e.Full != "" && len(e.Message.Calls) > 0 {
		resp.Message = asWritten(e.Message, e.Full)
	}
	return withSpend(resp, e.Spend)
}

// asWritten returns a message as it was before its words were cut or its calls were made
// valid. full is its [memory.MessageText] from then.
func asWritten(m *llm.Message, full string) *llm.Message {
	written := m.Clone()
	written.Calls = slices.Clone(m.Calls)
	for i, call := range slices.Backward(m.Calls) {
		lead := "\n" + call.Name + " "
		at := strings.LastIndex(full, lead)
		if at < 0 {
			return m
		}
		full, written.Calls[i].Arguments = full[:at], full[at+len(lead):]
	}
	written.Text = full
	return written
}

func withSpend(resp *llm.Response, spend *memory.Spend) *llm.Response {
	if spend == nil {
		return resp
	}
	resp.Usage = spend.Usage
	if !spend.Unpriced {
		resp.Bill.Charged = new(spend.Cost)
	}
	return resp
}
