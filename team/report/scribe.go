package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/history"
)

// sureBytes of any text are in the report. It is more than a prompt shows of a
// tool result under the default cap.
const sureBytes = 64 << 10

// spareBytes is what longer texts have between them, so that a browser can open the file.
var spareBytes = 32 << 20

// A scribe makes a run's text fit for the page.
type scribe struct {
	store   memory.Store
	run     *history.Run
	started map[string][]string // the agents that each call started, by the call's key
	spare   int
}

func newScribe(store memory.Store, run *history.Run) *scribe {
	s := &scribe{store: store, run: run, started: map[string][]string{}, spare: spareBytes}
	for _, a := range run.Agents {
		for end, char := range a.Path {
			if char != '/' {
				continue
			}
			key := logid.StartedBy(memory.LogID{Run: run.RunID, Agent: a.Path[:end]}, a.Path)
			if known := s.started[key]; key != "" && (known == nil || !strings.HasPrefix(a.Path, known[len(known)-1]+"/")) {
				s.started[key] = append(known, a.Path)
			}
		}
	}
	return s
}

// show returns a text of an item redacted, and with only its ends if there is no room for it.
func (s *scribe) show(it *item, text string) string {
	text = plain.Text(s.run.Redact(text))
	over := max(len(text)-sureBytes, 0)
	if over <= s.spare {
		s.spare -= over
		return text
	}
	it.Abridged = true
	start, end := strings.ToValidUTF8(text[:sureBytes/2], ""), strings.ToValidUTF8(text[len(text)-sureBytes/2:], "")
	return fmt.Sprintf("%s\n[… %s bytes left out of this report …]\n%s", start, plain.Number(len(text)-len(start)-len(end)), end)
}

// attachments says what a message has besides text.
func attachments(m *llm.Message) string {
	var note string
	if len(m.Images) > 0 {
		note += fmt.Sprintf("\n[… %d images left out of this report …]", len(m.Images))
	}
	if len(m.Files) > 0 {
		note += fmt.Sprintf("\n[… %d files left out of this report …]", len(m.Files))
	}
	return note
}

// call returns the item of a call that has no result yet.
func (s *scribe) call(c llm.ToolCall, key string) *item {
	it := &item{Kind: "call", Open: true, Agents: s.started[key]}
	var sent struct{ Role, Brief string }
	decoder := json.NewDecoder(strings.NewReader(c.Arguments))
	decoder.DisallowUnknownFields() // or they would go unseen
	if (it.Agents != nil || c.Name == host.DelegateTool) && decoder.Decode(&sent) == nil && sent.Brief != "" {
		it.Kind, it.Name, it.Input = "brief", s.show(it, cmp.Or(sent.Role, c.Name)), s.show(it, sent.Brief)
		return it
	}
	it.Name, it.Input = s.show(it, c.Name), s.show(it, c.Arguments)
	return it
}
