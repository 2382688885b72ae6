package agent

import (
	"errors"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A Message is something a user says.
type Message struct {
	Text     string      `json:"text,omitempty"`
	Images   []llm.Image `json:"images,omitempty"`
	Files    []llm.File  `json:"files,omitempty"`
	Critical bool        `json:"critical,omitempty"` // compaction keeps it verbatim

	// Facts stay in the prompt from this message on.
	Facts []memory.Fact `json:"facts,omitempty"`
	// Labels are what tools read with [tools.Labels]. A message without any keeps those of the last.
	Labels map[string]string `json:"labels,omitempty"`
	// Limits bound the work on this message. Each that is set overrides the agent's.
	Limits policy.Limits `json:"limits,omitzero"`
}

// isResume reports whether the message says nothing, though it may set limits.
func (m *Message) isResume() bool {
	return m.Text == "" && len(m.Images)+len(m.Files)+len(m.Facts)+len(m.Labels) == 0
}

func (m *Message) check() error {
	if strings.TrimSpace(m.Text) == "" && len(m.Images)+len(m.Files) == 0 {
		return errors.New("the message is empty")
	}
	for _, fact := range m.Facts {
		if err := checkFact(fact); err != nil {
			return err
		}
	}
	return errors.Join(m.Limits.Check(), llm.CheckFiles(m.Files))
}
