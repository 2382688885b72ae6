package replay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
)

// A chatMessage is a message of Chat Completions.
type chatMessage struct {
	Role       string
	Content    json.RawMessage
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function *chatFunction
		Custom   *chatFunction
	} `json:"tool_calls"`
	FunctionCall *chatFunction `json:"function_call"` // the older form, answered by the role "function"
}

type chatFunction struct {
	Name      string
	Arguments json.RawMessage
	Input     json.RawMessage // of a custom tool
}

type chatTool struct {
	Function struct {
		Name        string
		Description string
		Parameters  json.RawMessage
	}
}

func decodeMessage(data []byte) (*llm.Message, error) {
	var chat chatMessage
	if err := json.Unmarshal(data, &chat); err != nil {
		return nil, misshapen(err)
	}
	role, err := roleOf(chat.Role)
	if err != nil {
		return nil, err
	}
	m := &llm.Message{Role: role, CallID: chat.ToolCallID}
	if m.Text, err = contentText(chat.Content); err != nil {
		return nil, err
	}
	for _, c := range chat.ToolCalls {
		function := cmp.Or(c.Function, c.Custom)
		if function == nil {
			return nil, errors.New(`a tool call has no "function"; save the conversation as Chat Completions messages`)
		}
		m.Calls = append(m.Calls, function.call(c.ID))
	}
	if chat.FunctionCall != nil {
		m.Calls = append(m.Calls, chat.FunctionCall.call(""))
	}
	return m, nil
}

func (f *chatFunction) call(id string) llm.ToolCall {
	return llm.ToolCall{ID: id, Name: f.Name, Arguments: valueText(f.Arguments) + valueText(f.Input)}
}

func roleOf(name string) (llm.Role, error) {
	switch role := llm.Role(suggest.Normalize(name)); role {
	case llm.System, llm.User, llm.Assistant, llm.Tool:
		return role, nil
	case "developer":
		return llm.System, nil
	case "function":
		return llm.Tool, nil
	case "":
		return "", errors.New(`expected a message with a "role", or an object with "messages"`)
	}
	return "", suggest.Unknown("role", name, []string{"system", "developer", "user", "assistant", "tool"})
}

// contentText returns the text of content. A picture, a sound or a file counts as its label.
func contentText(content json.RawMessage) (string, error) {
	var parts []struct{ Type, Text, Refusal string }
	if json.Unmarshal(content, &parts) != nil {
		return valueText(content), nil
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		switch part.Type {
		case "text", "input_text", "output_text", "refusal":
			texts[i] = part.Text + part.Refusal
		case "image_url", "input_audio", "file":
			texts[i] = "[" + part.Type + "]"
		case "tool_use", "tool_result":
			return "", fmt.Errorf("a part of type %q belongs to Anthropic's Messages API; save the conversation as Chat Completions messages", part.Type)
		default:
			return valueText(content), nil // a tool's result that is a list of its own
		}
	}
	return strings.Join(texts, "\n"), nil
}

// valueText returns a string's value, and any other JSON as compact text. Loggers
// often save arguments and results parsed.
func valueText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // it fails only on a missing value, which is no text
	return compact.String()
}

// misshapen words a decoder's error without Go's types.
func misshapen(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return err
	case wrong.Field == "":
		return fmt.Errorf("expected a message, and found a JSON %s", wrong.Value)
	}
	return fmt.Errorf("%q cannot be a JSON %s", strings.ToLower(wrong.Field), wrong.Value)
}
