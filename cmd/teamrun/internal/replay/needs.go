package replay

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory/episodic"
)

// needs returns, for each step, the names that its calls use and that had been met
// before. Those in the instructions or the task do not count, since they always stay.
func (s *script) needs() [][]string {
	pinned := s.system + "\n" + s.steps[0].said[0]
	met := map[string]bool{}
	meet := func(text string) {
		for name := range episodic.Names(text, episodic.LooksLikeJSON(text)) {
			met[name] = true
		}
	}
	needs := make([][]string, len(s.steps))
	for i, step := range s.steps {
		for _, text := range step.said {
			meet(text)
		}
		for _, c := range step.calls {
			for name := range episodic.Names(c.Arguments, true) {
				if met[name] {
					needs[i] = append(needs[i], name)
				}
			}
		}
		slices.Sort(needs[i])
		needs[i] = slices.DeleteFunc(slices.Compact(needs[i]), func(name string) bool { return strings.Contains(pinned, name) })

		meet(step.text)
		for _, c := range step.calls {
			meet(c.Arguments)
			meet(c.result)
		}
	}
	return needs
}

// shows reports whether a name is anywhere in a prompt. Most are near its end.
func shows(req *llm.Request, name string) bool {
	for _, m := range slices.Backward(req.Messages) {
		if strings.Contains(m.Text, name) || slices.ContainsFunc(m.Calls, func(c llm.ToolCall) bool { return strings.Contains(c.Arguments, name) }) {
			return true
		}
	}
	return false
}
