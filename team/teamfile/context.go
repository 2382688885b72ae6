package teamfile

import (
	"cmp"
	"fmt"
	"regexp/syntax"
	"slices"

	"github.com/agentteam/agentteam/policy"
)

// maxPatternSize bounds a compiled pattern, of which every agent has a copy.
const maxPatternSize = 500

type contextSpec struct {
	position
	policy.Config

	// These take another form than in Go.
	AutoCompact     bool       `key:"auto_compact" doc:"If false, nothing is compacted until a request would overflow: true."`
	SummaryModel    *modelSpec `key:"summary_model" doc:"Writes the summaries. The default is the agent's own."`
	MonitorEnabled  bool       `key:"monitor_enabled" doc:"Add a snapshot to monitor_path before every step."`
	MonitorPath     name       `key:"monitor_path" doc:"The file for the snapshots."`
	RedactSensitive bool       `key:"redact_sensitive" doc:"Keep secrets out of snapshots, logs, errors and events: true."`
}

func (b *builder) context(s *contextSpec) policy.Config {
	cfg := s.Config
	cfg.DisableAutoCompact = s.turnsOff("auto_compact", s.AutoCompact)
	cfg.DisableRedaction = s.turnsOff("redact_sensitive", s.RedactSensitive)
	cfg.SummaryModel = b.model(s.SummaryModel)
	cfg.RedactPatterns = slices.Clone(s.RedactPatterns)
	cfg.Reset = s.resets()
	if s.MonitorEnabled {
		cfg.MonitorPath = s.MonitorPath.text
	}
	return cfg
}

// turnsOff reports whether the settings say false to a key whose value is given.
func (s *contextSpec) turnsOff(key string, value bool) bool { return s.sets(key) && !value }

// resets returns the fields of [policy.Config] that the settings put back to their defaults.
func (s *contextSpec) resets() (fields []string) {
	for field, reset := range map[string]bool{
		"DisableAutoCompact":     s.AutoCompact,
		"DisableRedaction":       s.RedactSensitive,
		"ConversationCompaction": s.turnsOff("conversation_compaction", s.ConversationCompaction),
		"MonitorPath":            s.turnsOff("monitor_enabled", s.MonitorEnabled),
		"RedactEmails":           s.turnsOff("redact_emails", s.RedactEmails),
	} {
		if reset {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}

// inheritMonitor completes the pair of keys that are one setting in Go, from the
// nearest settings that have the other key. It reports whether any has monitor_enabled.
func (s *contextSpec) inheritMonitor(outer []*contextSpec) (switched bool) {
	switched = s.sets("monitor_enabled")
	if !switched && !s.sets("monitor_path") {
		return false
	}
	for _, o := range slices.Backward(outer) {
		if !switched && o.sets("monitor_enabled") {
			s.MonitorEnabled, switched = o.MonitorEnabled, true
		}
		s.MonitorPath = cmp.Or(s.MonitorPath, o.MonitorPath)
	}
	return switched
}

// context checks settings that override those of outer, and returns all of them.
func (c *checker) context(s *contextSpec, outer []*contextSpec) []*contextSpec {
	if s.line == 0 {
		return outer
	}
	if s.turnsOff("redact_sensitive", s.RedactSensitive) {
		c.need(s.lineOf("redact_sensitive"), "turn redaction off, so that secrets can reach logs, events and snapshots")
	}
	switched := s.inheritMonitor(outer)
	switch path := s.MonitorPath; {
	case s.MonitorEnabled && path.text == "":
		c.addf(s.lineOf("monitor_enabled"), "monitor_enabled needs a monitor_path beside it")
	case s.MonitorEnabled:
		c.need(path.line, "write to the file %q", path.text)
	case path.text != "" && !switched:
		c.addf(path.line, `monitor_path does nothing without "monitor_enabled: true"`)
	}
	if s.CompactThreshold > 1 {
		c.addf(s.lineOf("compact_threshold"), "compact_threshold is a share, such as 0.8, and at most 1")
	}
	for _, pattern := range s.RedactPatterns {
		c.add(s.lineOf("redact_patterns"), checkPattern(pattern))
	}
	c.model(s.SummaryModel)
	return append(slices.Clip(outer), s)
}

func checkPattern(pattern string) error {
	tooLarge := fmt.Errorf("the pattern %.40q is too large; split it, or repeat less", pattern)
	if len(pattern) > maxPatternSize {
		return tooLarge
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err == nil && len(program.Inst) > maxPatternSize {
		return tooLarge
	}
	return err
}
