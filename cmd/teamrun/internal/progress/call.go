package progress

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/rs/zerolog"

	"github.com/agentteam/agentteam/memory"
)

// call returns an approval's question, or what an approval would allow: the tool's own preview, or else the arguments.
// Either is whole and not redacted, since whatever is hidden would be approved unseen.
// Its lines are indented, so that none can pass for a question of ours.
func (d *Display) call(a memory.Approval) string {
	heading, body := a.Log.Agent+" wants to call "+a.Tool, a.Preview
	if a.Question != "" {
		heading, body = a.Log.Agent+" asks", a.Question
	}
	if body == "" {
		heading, body = heading+" with", indentJSON(a.Arguments)
	}
	isDiff := strings.HasPrefix(a.Preview, "--- ")
	lines := strings.Split(escape(body), "\n")
	for i, line := range lines {
		if isDiff {
			lines[i] = d.paint(diffStyle(i, line), line)
		}
	}
	return d.paint(bold, escape(heading)) + "\n  " + strings.Join(lines, "\n  ")
}

func indentJSON(text string) string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(strings.TrimSpace(text)), "", "  ") != nil {
		return text
	}
	return indented.String()
}

// diffStyle returns the style of a unified diff's line at an index.
func diffStyle(index int, line string) style {
	const headerLines = 2
	switch {
	case index < headerLines:
		return bold
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	case strings.HasPrefix(line, "@@"):
		return cyan
	}
	return ""
}

// Waiting shows a call that a paused run waits on, under the key that decides it.
func (d *Display) Waiting(key string, a memory.Approval) {
	text := "Key " + escape(key) + ": " + d.call(a)
	if d.config.JSON {
		d.log.WithLevel(zerolog.InfoLevel).Msg(text)
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.print("\n" + text)
}
