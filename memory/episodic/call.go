package episodic

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
)

// A value of one line and up to wholeValue bytes is a path, a query or a command, and is
// given whole. A longer one is content, of which a glimpse is enough.
const (
	wholeValue   = 300
	glimpse      = 60
	maxLineBytes = 600
	maxDepth     = 5
)

// CallLine returns a call on one line, with the values of its arguments. Keys and
// quotes would take more room than they are worth, and so would JSON within a string.
func CallLine(call llm.ToolCall) string {
	arguments, long := gjson.Parse(call.Arguments), glimpse
	if countTexts(arguments) == 1 {
		long = wholeValue // a lone text is the command itself, however many lines it has
	}
	var values []string
	size := 0
	var walk func(value gjson.Result, depth int) bool
	walk = func(value gjson.Result, depth int) bool {
		if value.Type == gjson.String && strings.HasPrefix(value.Str, `{"`) {
			value = gjson.Parse(value.Str)
		}
		if value.Type == gjson.JSON && depth < maxDepth {
			value.ForEach(func(_, inner gjson.Result) bool { return walk(inner, depth+1) })
			return depth <= 1 || size < maxLineBytes
		}
		text, limit := strings.TrimSpace(value.String()), wholeValue
		if len(text) > wholeValue || strings.Contains(text, "\n") {
			limit = long
		}
		if text != "" {
			values = append(values, plain.Opening(text, limit))
			size += min(len(text), limit)
		}
		// A long list is cut short, but not the arguments after it, which may name the target.
		return depth <= 1 && size < 4*maxLineBytes || size < maxLineBytes
	}
	walk(arguments, 0)
	return call.Name + "(" + strings.Join(values, ", ") + ")"
}

// countTexts counts the arguments that are more than a number or a flag.
func countTexts(arguments gjson.Result) int {
	count := 0
	arguments.ForEach(func(_, value gjson.Result) bool {
		if value.Type == gjson.String || value.Type == gjson.JSON {
			count++
		}
		return true
	})
	return count
}

// Mention returns words by which a model can find a message in its prompt.
func Mention(m *llm.Message) string {
	if len(m.Calls) > 0 {
		return "the call " + CallLine(m.Calls[len(m.Calls)-1])
	}
	return `the message "` + plain.Opening(m.Text, quoteWords) + `"`
}
