package agent

import (
	"strings"

	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// cachedBytes is about the shortest text that a provider caches. A shorter prompt is left as it is.
const cachedBytes = 4 << 10

// taskMessage returns a brief's task, marked with how much of it the other items of a fan-out have too.
func taskMessage(brief seat.Brief) *llm.Message {
	task := &llm.Message{Role: llm.User, Text: validText(brief.Task), Images: brief.Images, Files: brief.Files}
	if brief.Item == "" {
		return task
	}
	shared := strings.LastIndex(task.Text, validText(brief.Item))
	if shared >= cachedBytes || shared > 0 && len(task.Images)+len(task.Files) > 0 {
		task.Shared = shared
	}
	return task
}

// shareInputs marks an entry of inputs that the other items of a fan-out have
// word for word, which puts it before the task that tells them apart.
func shareInputs(brief seat.Brief, entry *memory.Entry) {
	if m := entry.Message; brief.SharedInputs == len(brief.Inputs) && entry.Full == "" && len(m.Text) >= cachedBytes {
		m.Shared = len(m.Text)
	}
}
