package agent

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/agentteam/agentteam/agent/internal/reply"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/policy/gate"
)

// An EventKind says what happened, and so which fields of an [Event] are set.
type EventKind string

// The kinds of event.
const (
	Started        EventKind = "started"         // the agent starts or resumes
	Request        EventKind = "request"         // Ledger: a step is about to call the model
	Text           EventKind = "text"            // Text: a fragment of the reply
	Retry          EventKind = "retry"           // Text: why; the fragments since Request are void
	Reply          EventKind = "reply"           // Text: the whole reply, now saved
	ToolStarted    EventKind = "tool_started"    // CallID, Tool, and its arguments in Text
	ToolFinished   EventKind = "tool_finished"   // CallID, Tool, Failed, and the result as shown in Text
	ApprovalNeeded EventKind = "approval_needed" // Approval, CallID, Tool, and its arguments in Text
	LevelChanged   EventKind = "level"           // Level
	Compacted      EventKind = "compacted"       // Compaction
	Warning        EventKind = "warning"         // Text
	Finished       EventKind = "finished"        // Result, whatever its status
)

// An Event is something that happened to an agent. Its Text is redacted; in a
// fragment, of the secrets that the run has come across. Approval and Result are exact.
type Event struct {
	Kind   EventKind     `json:"kind"`
	Agent  string        `json:"agent"` // its name, or its path in a team
	Totals memory.Totals `json:"totals"`

	Text   string `json:"text,omitempty"`
	CallID string `json:"call_id,omitempty"` // the call's [tools.Call.Key], which is that of its approval too
	Tool   string `json:"tool,omitempty"`
	Failed bool   `json:"failed,omitempty"`

	Level      policy.Level             `json:"level,omitempty"`
	Ledger     *policy.Ledger           `json:"ledger,omitempty"`
	Compaction *memory.CompactionReport `json:"compaction,omitempty"`
	Approval   *memory.Approval         `json:"-"`
	Result     *Result                  `json:"-"`
}

// A reporter tells listeners, the logger and the monitor file what the agent does.
type reporter struct {
	*state

	emit        func(Event) // nil if nobody listens
	fragments   redact.Stream
	live        *reply.Stream // of the reply that is arriving
	level       policy.Level
	compactions []memory.CompactionReport // the newest; nil until a snapshot needs them
}

func (rep *reporter) announce(e Event) {
	if rep.emit == nil {
		return
	}
	switch e.Kind {
	case Text:
		rep.announceFragment(rep.fragments.Write(rep.redactor(), e.Text))
		return
	case Started, Retry: // what was held back may be half a secret
		rep.fragments = redact.Stream{}
	default:
		rep.announceFragment(rep.fragments.Flush(rep.redactor()))
	}
	e.Agent, e.Totals, e.Text = rep.env.Log.Agent, rep.log.Totals, rep.redactor().String(e.Text)
	rep.emit(e)
}

func (rep *reporter) announceFragment(text string) {
	if text != "" {
		rep.emit(Event{Kind: Text, Agent: rep.env.Log.Agent, Totals: rep.log.Totals, Text: text})
	}
}

func (rep *reporter) finished(result *Result) Event {
	return Event{Kind: Finished, Agent: rep.env.Log.Agent, Totals: result.Totals, Result: result}
}

func (rep *reporter) announceEnd(emit func(Event), result *Result) {
	if emit != nil {
		emit(rep.finished(result))
	}
}

// line adds the agent to a log line.
func (rep *reporter) line(e *zerolog.Event) *zerolog.Event {
	return e.Str("run", rep.env.Log.Run).Str("agent", rep.env.Log.Agent).Int("step", rep.log.Totals.Steps)
}

func (rep *reporter) warn(err error) {
	text := rep.redactor().String(err.Error())
	rep.line(rep.agent.config.Logger.Warn()).Msg(text)
	rep.announce(Event{Kind: Warning, Text: text})
}

func (rep *reporter) announceRequest(ctx context.Context) {
	if rep.emit != nil {
		event := Event{Kind: Request}
		if !rep.gate.Off() {
			event.Ledger = new(rep.gate.Ledger(&rep.log.View))
		}
		rep.announce(event)
	}
	if rep.agent.config.Context.MonitorPath != "" {
		if err := rep.monitor(ctx); err != nil {
			rep.warn(err)
		}
	}
}

func (rep *reporter) announceLevel(level policy.Level) {
	if level != rep.level && (rep.level != "" || level != policy.LevelNormal) {
		rep.level = level
		rep.line(rep.agent.config.Logger.WithLevel(severity(level))).Str("usage", string(level)).Msg("context usage")
		rep.announce(Event{Kind: LevelChanged, Level: level})
	}
}

func (rep *reporter) announceVerdict(v gate.Verdict) {
	logger := &rep.agent.config.Logger
	if v.Failure != nil {
		text := rep.redactor().String(v.Failure.Error())
		rep.line(logger.Error()).Str("error", text).Msg("the strategy failed")
		rep.announce(Event{Kind: Warning, Text: text})
	}
	if v.Compaction != nil {
		report := v.Compaction.Compaction.Report
		if rep.compactions != nil {
			rep.compactions = append(rep.compactions[max(0, len(rep.compactions)+1-reportsKept):], report)
		}
		rep.line(logger.Info()).Str("strategy", report.Strategy).Str("reason", report.Reason).Int("before", report.Before).
			Int("after", report.After).Bool("emergency_truncated", report.Emergency).Msg("compacted")
		rep.announce(Event{Kind: Compacted, Compaction: &report})
	}
}

func severity(level policy.Level) zerolog.Level {
	switch level {
	case policy.LevelInfo, policy.LevelNotice:
		return zerolog.InfoLevel
	case policy.LevelWarning, policy.LevelCritical:
		return zerolog.WarnLevel
	case policy.LevelOverflow:
		return zerolog.ErrorLevel
	default:
		return zerolog.DebugLevel
	}
}

func (rep *reporter) logOutcome(o *memory.Outcome) {
	level := zerolog.InfoLevel
	if o.Status == memory.Failed {
		level = zerolog.ErrorLevel
	}
	line := rep.line(rep.agent.config.Logger.WithLevel(level)).Str("status", string(o.Status)).Int("tokens", o.Totals.Spend.Total())
	if o.Error != "" {
		line = line.Str("error", o.Error)
	}
	line.Msg("finished")
}
