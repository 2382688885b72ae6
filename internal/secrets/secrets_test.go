package secrets_test

import (
	"testing"

	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

func TestWorkersShareWhatTheyLearn(t *testing.T) {
	store, rules := memory.NewInMemory(), (*redact.Redactor)(nil).OrDefault()
	workers := map[string]*secrets.Run{"a": secrets.Of(store, "run", true), "b": secrets.Of(store, "run", true)}
	for _, step := range [][2]string{{"a", "password=" + "marmalade"}, {"b", "api_key=" + "tangerine"}, {"a", "Going on."}} {
		log, err := workers[step[0]].Open(t.Context(), memory.LogID{Run: "run", Agent: step[0]}, nil)
		if err == nil {
			err = log.Append(t.Context(), memory.Entry{Kind: memory.KindNote, Message: &llm.Message{Role: llm.User, Text: step[1]}})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, worker := range workers {
		if got := rules.Sharing(&worker.Known).String("marmalade and tangerine"); got != "[redacted] and [redacted]" {
			t.Errorf("%s shows %q", name, got)
		}
	}
}

func TestAPrivateRunHidesWhatItHasNotSearchedYet(t *testing.T) {
	for name, show := range map[string]func(*redact.Redactor, string) string{
		"whole":    (*redact.Redactor).String,
		"streamed": new(redact.Stream).Write,
	} {
		run := secrets.Private(memory.NewInMemory(), "run")
		log, err := run.Open(t.Context(), memory.LogID{Run: "run", Agent: "a"}, nil)
		if err == nil {
			err = log.Append(t.Context(), memory.Entry{Kind: memory.KindNote, Message: &llm.Message{Role: llm.User, Text: "password=" + "marmalade"}})
		}
		if err != nil {
			t.Fatal(err)
		}
		rules := (*redact.Redactor)(nil).OrDefault().Sharing(&run.Known)
		if got := show(rules, "It is marmalade."); got != "It is [redacted]." {
			t.Errorf("%s, it shows %q", name, got)
		}
	}
}
