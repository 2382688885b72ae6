package llmtest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
)

// Check returns an [llm.ErrRejected] that says why a provider would refuse req,
// its size aside, or nil. Each call must be answered once, directly after its
// message, and have a JSON object as its arguments; only the first message may
// be the system's, and the last must be a user's or a tool's; tools need distinct,
// legal names and an object as their schema; a tool choice names one of them,
// and a file is a PDF.
func Check(req *llm.Request) error {
	if err := checkTools(req.Tools); err != nil {
		return err
	}
	if err := checkSettings(req); err != nil {
		return err
	}
	for i, m := range req.Messages {
		if fault := misshapen(m, i); fault != "" {
			return rejected("message %d %s", i, fault)
		}
	}
	switch broken := findBrokenPair(req.Messages); {
	case broken == nil:
	case broken.orphan:
		return rejected("message %d is the result of %q, which is no open call", broken.at, broken.ids)
	default:
		return rejected("message %d is not followed by the results of its calls %s", broken.at, broken.ids)
	}
	if n := len(req.Messages); n == 0 || req.Messages[n-1].Role != llm.User && req.Messages[n-1].Role != llm.Tool {
		return rejected("the conversation must end with a user message or a tool result")
	}
	return nil
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func checkTools(tools []*llm.ToolSpec) error {
	seen := map[string]bool{}
	for _, tool := range tools {
		switch {
		case !toolName.MatchString(tool.Name):
			return rejected("the tool name %q does not match %s", tool.Name, toolName)
		case seen[tool.Name]:
			return rejected("two tools are named %q", tool.Name)
		case !isObject(string(tool.Schema)):
			return rejected("the schema of tool %q is not a JSON object", tool.Name)
		}
		seen[tool.Name] = true
	}
	return nil
}

func checkSettings(req *llm.Request) error {
	if err := req.Settings.Check(nil); err != nil {
		return rejected("%v", err)
	}
	name := req.Settings.ForcedTool()
	if name != "" && !hosts(req, name) && !slices.ContainsFunc(req.Tools, func(tool *llm.ToolSpec) bool { return tool.Name == name }) {
		return rejected("the tool choice names %q, which is none of the tools", name)
	}
	return nil
}

func hosts(req *llm.Request, name string) bool {
	return slices.ContainsFunc(req.Settings.HostedTools, func(tool llm.HostedTool) bool { return tool.Name == name })
}

// misshapen says what is wrong with m as the ith message, if anything.
func misshapen(m *llm.Message, i int) string {
	switch {
	case m == nil:
		return "is nil"
	case !slices.Contains([]llm.Role{llm.System, llm.User, llm.Assistant, llm.Tool}, m.Role):
		return fmt.Sprintf("has the unknown role %q", m.Role)
	case m.Role == llm.System && i > 0:
		return "is a system message, and not the first"
	case m.Role != llm.Assistant && len(m.Calls) > 0:
		return "has calls, and is not the assistant's"
	case m.Role != llm.User && m.Role != llm.Tool && len(m.Images)+len(m.Files) > 0:
		return "has images or files, and is neither a user's nor a tool's"
	case llm.CheckFiles(m.Files) != nil:
		return "has a file that is not a PDF"
	}
	seen := map[string]bool{}
	for _, call := range m.Calls {
		switch {
		case call.ID == "" || call.Name == "":
			return "has a call without an id or a name"
		case seen[call.ID]:
			return fmt.Sprintf("has two calls with the id %q", call.ID)
		case !isObject(call.Arguments):
			return fmt.Sprintf("has a call, %q, whose arguments are not a JSON object", call.ID)
		}
		seen[call.ID] = true
	}
	return ""
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// A brokenPair is a result without its call (an orphan), or calls without their results.
type brokenPair struct {
	at     int // the message at fault
	ids    string
	orphan bool
}

func findBrokenPair(messages []*llm.Message) *brokenPair {
	var open []string
	caller := 0
	for i, m := range messages {
		if m.Role == llm.Tool {
			k := slices.Index(open, m.CallID)
			if k < 0 {
				return &brokenPair{at: i, ids: m.CallID, orphan: true}
			}
			open = slices.Delete(open, k, k+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		caller = i
		for _, call := range m.Calls {
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return &brokenPair{at: caller, ids: strings.Join(open, ", ")}
	}
	return nil
}

// admit returns the size of req's prompt, if a model of that spec would take it.
func admit(req *llm.Request, spec llm.Info) (prompt int, err error) {
	if err := Check(req); err != nil {
		return 0, err
	}
	prompt = tokens.ForModel(spec).Request(req)
	switch {
	case spec.MaxInput > 0 && prompt > spec.MaxInput:
		return 0, &llm.Error{
			Kind: llm.ErrOverflow, MaxInput: spec.MaxInput, Prompt: prompt,
			Message: fmt.Sprintf("the prompt has %d tokens, and the limit is %d", prompt, spec.MaxInput),
		}
	case spec.Window > 0 && prompt+req.MaxOutput > spec.Window:
		return 0, &llm.Error{
			Kind: llm.ErrOverflow, Window: spec.Window, Prompt: prompt,
			Message: fmt.Sprintf("the prompt has %d tokens and the reply may have %d, and the window is %d", prompt, req.MaxOutput, spec.Window),
		}
	case spec.MaxOutput > 0 && req.MaxOutput > spec.MaxOutput:
		return 0, rejected("the output cap is %d tokens, and the limit is %d", req.MaxOutput, spec.MaxOutput)
	}
	return prompt, nil
}

func rejected(format string, args ...any) *llm.Error {
	return &llm.Error{Kind: llm.ErrRejected, Message: fmt.Sprintf(format, args...)}
}
