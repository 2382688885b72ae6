package agent

import (
	"context"

	"github.com/rs/zerolog"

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
	ToolStarted    EventKind = "tool_started"    // Tool, and its arguments in Text
	ToolFinished   EventKind = "tool_finished"   // Tool, Failed, and the result as shown in Text
	ApprovalNeeded EventKind = "approval_needed" // Approval, Tool, and its arguments in Text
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
	Tool   string `json:"tool,omitempty"`
	Failed bool   `json:"failed,omitempty"`

	Level      policy.Level             `json:"level,omitempty"`
	Ledger     *policy.Ledger           `json:"ledger,omitempty"`
	Compaction *memory.CompactionReport `json:"compaction,omitempty"`
	Approval   *memory.Approval         `json:"-"`
	Result     *Result                  `json:"-"`
}

func (s *Session) announce(e Event) {
	if s.emit == nil {
		return
	}
	switch e.Kind {
	case Text:
		s.announceFragment(s.fragments.Write(s.redactor(), e.Text))
		return
	case Started, Retry: // what was held back may be half a secret
		s.fragments = redact.Stream{}
	default:
		s.announceFragment(s.fragments.Flush(s.redactor()))
	}
	e.Agent, e.Totals, e.Text = s.seat.Log.Agent, s.log.Totals, s.redactor().String(e.Text)
	s.emit(e)
}

func (s *Session) announceFragment(text string) {
	if text != "" {
		s.emit(Event{Kind: Text, Agent: s.seat.Log.Agent, Totals: s.log.Totals, Text: text})
	}
}

// redactor returns the agent's rules, with all the secrets that its run has come across.
func (s *Session) redactor() *redact.Redactor { return s.agent.redactor.Sharing(&s.seat.Secrets.Known) }

func (s *Session) finished(result *Result) Event {
	return Event{Kind: Finished, Agent: s.seat.Log.Agent, Totals: result.Totals, Result: result}
}

// line adds the agent to a log line.
func (s *Session) line(e *zerolog.Event) *zerolog.Event {
	return e.Str("run", s.ID()).Str("agent", s.seat.Log.Agent).Int("step", s.log.Totals.Steps)
}

func (s *Session) warn(err error) {
	text := s.redactor().String(err.Error())
	s.line(s.agent.config.Logger.Warn()).Msg(text)
	s.announce(Event{Kind: Warning, Text: text})
}

func (s *Session) announceRequest(ctx context.Context) {
	if s.emit != nil {
		event := Event{Kind: Request}
		if !s.gate.Off() {
			event.Ledger = new(s.gate.Ledger(&s.log.View))
		}
		s.announce(event)
	}
	if s.agent.config.Context.MonitorPath != "" {
		if err := s.monitor(ctx); err != nil {
			s.warn(err)
		}
	}
}

func (s *Session) announceLevel(level policy.Level) {
	if level != s.level && (s.level != "" || level != policy.LevelNormal) {
		s.level = level
		s.line(s.agent.config.Logger.WithLevel(severity(level))).Str("usage", string(level)).Msg("context usage")
		s.announce(Event{Kind: LevelChanged, Level: level})
	}
}

func (s *Session) announceVerdict(v gate.Verdict) {
	logger := &s.agent.config.Logger
	if v.Failure != nil {
		text := s.redactor().String(v.Failure.Error())
		s.line(logger.Error()).Str("error", text).Msg("the strategy failed")
		s.announce(Event{Kind: Warning, Text: text})
	}
	if v.Compaction != nil {
		report := v.Compaction.Compaction.Report
		if s.compactions != nil {
			s.compactions = append(s.compactions[max(0, len(s.compactions)+1-reportsKept):], report)
		}
		s.line(logger.Info()).Str("strategy", report.Strategy).Str("reason", report.Reason).Int("before", report.Before).
			Int("after", report.After).Bool("emergency_truncated", report.Emergency).Msg("compacted")
		s.announce(Event{Kind: Compacted, Compaction: &report})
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

func (s *Session) logOutcome(o *memory.Outcome) {
	level := zerolog.InfoLevel
	if o.Status == memory.Failed {
		level = zerolog.ErrorLevel
	}
	line := s.line(s.agent.config.Logger.WithLevel(level)).Str("status", string(o.Status)).Int("tokens", o.Totals.Spend.Total())
	if o.Error != "" {
		line = line.Str("error", o.Error)
	}
	line.Msg("finished")
}
