package report

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/inspect/history"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// maxTextBytes bounds one text in a transcript. It is more than a prompt shows of
// a tool result under the default cap.
const maxTextBytes = 64 << 10

// An item is a message of a transcript.
type item struct {
	Pos   int    `json:"pos"`
	Step  int    `json:"step"`
	Kind  string `json:"kind"` // instructions, task, user, note, reply, result, error or summary
	Tool  string `json:"tool,omitempty"`
	Text  string `json:"text"`
	Calls []call `json:"calls,omitempty"`
	Cut   bool   `json:"cut,omitempty"` // no prompt showed all of it
}

type call struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func transcript(ctx context.Context, store memory.Store, runID string, agent *history.Agent) ([]item, error) {
	shown := func(text string) string { return shorten(plain.Text(agent.Redact(text))) }
	items := []item{}
	var view memory.View
	for e, err := range memory.Entries(ctx, store, memory.LogID{Run: runID, Agent: agent.Path}, 0) {
		previous := view.System
		if err == nil {
			err = view.Apply(&e)
		}
		if err != nil {
			return nil, err
		}
		it := item{Pos: e.Pos, Step: view.Totals.Steps, Kind: string(e.Kind), Text: e.Text(), Cut: e.Full != ""}
		switch m := e.Message; {
		case e.Kind == memory.KindSetup && view.System != nil && (previous == nil || previous.Text != view.System.Text):
			it.Kind, it.Text = "instructions", view.System.Text
		case e.Kind == memory.KindAside && e.Full != "":
			it.Kind, it.Cut = "summary", false
		case m == nil:
			continue
		case m.Role == llm.Assistant:
			it.Kind = "reply"
			if !it.Cut { // otherwise the whole text has the calls in it
				it.Text = m.Text
				for _, c := range m.Calls {
					it.Calls = append(it.Calls, call{shown(c.Name), shown(c.Arguments)})
				}
			}
		case m.Role == llm.Tool:
			if it.Kind, it.Tool = "result", shown(toolOf(&view, m)); m.IsError {
				it.Kind = "error"
			}
		case e.Kind == memory.KindMessage:
			it.Kind = "user"
		}
		if it.Text = shown(it.Text); e.Message != nil && len(e.Message.Images) > 0 {
			it.Text += fmt.Sprintf("\n[… %d images left out of this report …]", len(e.Message.Images))
		}
		if e.Message != nil && len(e.Message.Files) > 0 {
			it.Text += fmt.Sprintf("\n[… %d files left out of this report …]", len(e.Message.Files))
		}
		items = append(items, it)
	}
	return items, nil
}

// toolOf returns the name of the tool that gave the newest result.
func toolOf(view *memory.View, result *llm.Message) string {
	if action := view.LastAction(); action != nil {
		for _, c := range action[0].Message.Calls {
			if c.ID == result.CallID {
				return c.Name
			}
		}
	}
	return ""
}

// shorten keeps both ends of a long text, which must be redacted already.
func shorten(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	start, end := strings.ToValidUTF8(text[:maxTextBytes/2], ""), strings.ToValidUTF8(text[len(text)-maxTextBytes/2:], "")
	return fmt.Sprintf("%s\n[… %s bytes left out of this report …]\n%s", start, plain.Number(len(text)-len(start)-len(end)), end)
}
