package recording

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/llm"
)

// A comparison holds one request to the recorded one.
type comparison struct {
	recorded prompt
	redactor *redact.Redactor

	// These have been compared already, at the last step.
	sameMessage func(i int) bool
	sameTools   bool
}

// messagesAndTools returns the first difference, or "".
func (c comparison) messagesAndTools(req *llm.Request) string {
	for i := range max(len(req.Messages), len(c.recorded.messages)) {
		var recorded, now string
		if i < len(req.Messages) && c.sameMessage(i) {
			continue
		}
		if i < len(c.recorded.messages) {
			recorded = c.recorded.messages[i].String()
		}
		if i < len(req.Messages) {
			m := messageOf(req.Messages[i], false)
			if m.String() == recorded {
				continue
			}
			m.hide(c.redactor)
			now = m.String()
		}
		if d := difference(fmt.Sprintf("message %d", i+1), recorded, now); d != "" {
			return d
		}
	}
	if c.sameTools {
		return ""
	}
	tools := toolsOf(req.Tools)
	if slices.Equal(tools, c.recorded.tools) {
		return ""
	}
	hideInTools(c.redactor, tools)
	return difference("its tools", listTools(c.recorded.tools), listTools(tools))
}

// settings returns the first difference, or "".
func (c comparison) settings(req *llm.Request) string {
	settings, output := settingsOf(req), canonical(req.Output)
	if settings == c.recorded.settings && output == c.recorded.output {
		return ""
	}
	hide(c.redactor, &settings, &output)
	if d := difference("its settings", string(c.recorded.settings), string(settings)); d != "" {
		return d
	}
	return difference("the schema of its output", string(c.recorded.output), string(output))
}

func listTools(tools []Tool) string {
	lines := make([]string, len(tools))
	for i, tool := range tools {
		lines[i] = fmt.Sprintf("%s: %s %s", tool.Name, tool.Description, tool.Schema)
	}
	return strings.Join(lines, "\n")
}

// How much of two texts a diff shows, in bytes.
const (
	diffContext = 60
	diffLength  = 300
)

// difference shows where two texts first differ, or returns "" if they do not.
func difference(what, recorded, now string) string {
	if readsAs(recorded, now) {
		return ""
	}
	same, sameEnd := 0, 0
	shorter := min(len(recorded), len(now))
	for same < shorter && recorded[same] == now[same] {
		same++
	}
	for sameEnd < shorter-same && recorded[len(recorded)-1-sameEnd] == now[len(now)-1-sameEnd] {
		sameEnd++
	}
	show := func(sign, text string) string {
		if text == "" {
			return sign + "(nothing)"
		}
		part := excerpt(text, same-diffContext, min(len(text)-sameEnd+diffContext, same+diffLength))
		return sign + strings.ReplaceAll(plain.Text(strings.ReplaceAll(part, "\r", `\r`)), "\n", "\n"+sign)
	}
	return fmt.Sprintf("the request differs in %s (- recorded, + now):\n%s\n%s", what, show("- ", recorded), show("+ ", now))
}

// excerpt returns about the bytes of a text from one place to another, and marks what it leaves out.
func excerpt(text string, from, to int) string {
	from, to = max(from, 0), min(to, len(text))
	for from > 0 && !utf8.RuneStart(text[from]) {
		from--
	}
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to++
	}
	part := text[from:to]
	if from > 0 {
		part = "…" + part
	}
	if to < len(text) {
		part += "…"
	}
	return part
}
