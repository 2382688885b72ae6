package teamfile_test

import (
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team/teamfile"
)

func TestAMemberOverridesEachKeyAlone(t *testing.T) {
	file, err := teamfile.Parse("t.yaml", []byte(`
context:
  {auto_compact: false, redact_sensitive: false, redact_emails: true, conversation_compaction: true,
   monitor_enabled: true, monitor_path: team.log, segments: {system: 900}}
members:
  - role: undoes
    context: {auto_compact: true, redact_sensitive: true, redact_emails: false, conversation_compaction: false, monitor_enabled: false}
  - role: keeps
    context: {monitor_path: own.log, segments: {rules: 50}}
  - role: repeats
    context: {monitor_enabled: true}
`))
	if err != nil {
		t.Fatal(err)
	}
	cfg, _, err := file.Build(t.Context(), teamfile.Options{Trusted: true, Model: func(teamfile.ModelSpec) (llm.Model, error) { return llmtest.New(), nil }})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []struct {
		on       bool
		path     string
		segments policy.Segments
	}{
		{false, "", policy.Segments{System: 900}},
		{true, "own.log", policy.Segments{System: 900, Rules: 50}},
		{true, "team.log", policy.Segments{System: 900}},
	} {
		got := cfg.Members[i].Context.Over(cfg.Context)
		switches := [4]bool{got.DisableAutoCompact, got.DisableRedaction, got.RedactEmails, got.ConversationCompaction}
		if switches != [4]bool{want.on, want.on, want.on, want.on} || got.MonitorPath != want.path || got.Segments != want.segments {
			t.Errorf("%s: %+v", cfg.Members[i].Role, got)
		}
	}
}
