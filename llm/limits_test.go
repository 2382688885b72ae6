package llm_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

// infoAfter returns what a client knows of a model that has given one reply.
func infoAfter(t *testing.T, reply llmtest.Reply) llm.Info {
	t.Helper()
	client, model := llm.NewClient(llm.ClientConfig{}), llmtest.New(reply)
	_, _ = client.Generate(t.Context(), model, opening("Go."), llm.CallOptions{})
	info, err := client.Info(t.Context(), model)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func TestThinkingIsLearntFromReplies(t *testing.T) {
	capped := llm.Usage{Input: 10, Output: 1000}
	for name, test := range map[string]struct {
		reply llmtest.Reply
		want  bool
	}{
		"reasoning":    {llmtest.Reply{Text: "Yes.", State: &llm.State{Tokens: 40}}, true},
		"inline":       {llmtest.Say("\n<think>Hm.</think>Yes."), true},
		"hidden":       {llmtest.Reply{Text: "Ye", Stop: llm.StopLength, Usage: capped}, true},
		"plain":        {llmtest.Say("Yes."), false},
		"only lengthy": {llmtest.Reply{Text: strings.Repeat("7", 1000), Stop: llm.StopLength, Usage: capped}, false},
	} {
		if got := infoAfter(t, test.reply).Reasons; got != test.want {
			t.Errorf("%s: Reasons is %v", name, got)
		}
	}
}

func TestAModelThatTakesNoToolsIsKnownByItsRefusal(t *testing.T) {
	for message, want := range map[string]bool{
		"gemma3:4b does not support tools":                            true,
		"No endpoints found that support tool use.":                   true,
		"`tool calling` is not supported with this model":             true,
		"tools is not supported in this model.":                       true,
		"Unsupported parameter: 'tools' is not supported":             true,
		"Function calling is not enabled for models/gemma-3-27b-it":   true,
		`"auto" tool choice requires --enable-auto-tool-choice`:       true,
		"tools param requires --jinja flag":                           true,
		"Parallel tool calls are not supported":                       false,
		"This model does not support tool_choice":                     false,
		"Function tools with reasoning_effort are not supported here": false,
	} {
		if got := infoAfter(t, llmtest.Fail(&llm.Error{Kind: llm.ErrRejected, Message: message})).NoTools; got != want {
			t.Errorf("%q: NoTools is %v", message, got)
		}
	}
}
