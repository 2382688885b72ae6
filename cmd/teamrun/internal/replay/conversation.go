package replay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
)

// A Conversation is what one file, or one agent of a stored run, recorded. A file
// of JSON Lines may hold several sessions, and each is played by itself.
type Conversation struct {
	Name    string
	scripts []*script
}

// A script is one session in the form in which it is played: every reply follows
// a user's message or results, and every call has a result.
type script struct {
	name   string
	system string
	tools  []*llm.ToolSpec
	steps  []*step
}

// A step is a reply, with what the user said before it.
type step struct {
	said  []string
	text  string
	calls []*call
}

func (s *step) toolCalls() []llm.ToolCall {
	var calls []llm.ToolCall
	for _, c := range s.calls {
		calls = append(calls, c.ToolCall)
	}
	return calls
}

type call struct {
	llm.ToolCall
	result   string
	answered bool
}

// A scriptWriter makes a script of messages as they were recorded.
type scriptWriter struct {
	script
	said     []string
	open     map[string][]*call // by recorded id, which some servers repeat
	declared map[string]bool
	calls    int
}

func newScriptWriter(name string) *scriptWriter {
	return &scriptWriter{script: script{name: name}, open: map[string][]*call{}, declared: map[string]bool{}}
}

func (w *scriptWriter) add(m *llm.Message) error {
	blank := strings.TrimSpace(m.Text) == ""
	switch {
	case m.Role == llm.Tool:
		return w.addResult(m)
	case blank && len(m.Calls) == 0:
	case m.Role == llm.Assistant:
		w.addReply(m)
	case m.Role == llm.System && len(w.steps) == 0:
		w.system = joined(w.system, m.Text)
	default:
		w.said = append(w.said, m.Text)
	}
	return nil
}

func (w *scriptWriter) addReply(m *llm.Message) {
	if len(w.steps) == 0 && len(w.said) == 0 {
		w.said = []string{"Begin."} // the model spoke first, and an agent needs a task
	}
	// With nothing between them, two messages are parts of one reply.
	if len(w.said) > 0 || slices.ContainsFunc(w.steps[len(w.steps)-1].calls, func(c *call) bool { return c.answered }) {
		w.steps, w.said = append(w.steps, &step{said: w.said}), nil
		for _, recorded := range m.Calls {
			delete(w.open, recorded.ID)
		}
	}
	s := w.steps[len(w.steps)-1]
	s.text = joined(s.text, m.Text)
	for _, recorded := range m.Calls {
		w.calls++
		c := &call{result: "No result was recorded.", ToolCall: llm.ToolCall{
			ID: fmt.Sprintf("call_%d", w.calls), Name: w.declare(recorded.Name, "", nil), Arguments: asObject(recorded.Arguments),
		}}
		s.calls, w.open[recorded.ID] = append(s.calls, c), append(w.open[recorded.ID], c)
	}
}

func (w *scriptWriter) addResult(m *llm.Message) error {
	waiting := w.open[m.CallID]
	if len(waiting) == 0 {
		return fmt.Errorf("the result with tool_call_id %.60q answers no open call; remove it, or add the assistant message that made the call", m.CallID)
	}
	waiting[0].result, waiting[0].answered, w.open[m.CallID] = m.Text, true, waiting[1:]
	return nil
}

// ownTools are the tools that an agent answers itself.
var ownTools = []string{"recall", "remember", "find_tools"}

var notInToolName = regexp.MustCompile(`[^\w-]`)

// declare adds a tool unless it is known, and returns the name under which an agent takes it.
func (w *scriptWriter) declare(name, description string, schema json.RawMessage) string {
	name = fmt.Sprintf("%.64s", notInToolName.ReplaceAllString(cmp.Or(name, "tool"), "_"))
	if slices.Contains(ownTools, name) {
		name += "_"
	}
	if !w.declared[name] {
		var parsed struct{ Type string }
		if json.Unmarshal(schema, &parsed) != nil || parsed.Type != "object" {
			schema = json.RawMessage(`{"type":"object"}`)
		}
		w.declared[name], w.tools = true, append(w.tools, &llm.ToolSpec{Name: name, Description: description, Schema: schema})
	}
	return name
}

var errNoReply = errors.New(`there is no message with the role "assistant", so there is nothing to replay`)

func (w *scriptWriter) finish() (*script, error) {
	if len(w.steps) == 0 {
		return nil, errNoReply
	}
	return &w.script, nil
}

// asObject returns arguments that an agent will run: it refuses any but a JSON object.
func asObject(arguments string) string {
	arguments = cmp.Or(strings.TrimSpace(arguments), "{}")
	if arguments[0] == '{' && json.Valid([]byte(arguments)) {
		return arguments
	}
	wrapped, _ := json.Marshal(map[string]string{"input": arguments})
	return string(wrapped)
}

func joined(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}
