package reply

import (
	"sync"

	"github.com/agentteam/agentteam/internal/lazy"
)

// prefilling matches the families of model whose templates open the reasoning themselves.
var prefilling = lazy.Regexp(`(?i)\br1\b|qwq|thinking|qwen3\.\d|minimax|nemotron`)

// Habits remembers which models reason without an opening tag. That shows only where
// the reasoning ends, too late for a [Stream] that did not expect it. The zero value
// is ready, and safe for concurrent use.
type Habits struct {
	mu       sync.Mutex
	untagged map[string]bool
}

// OmitsOpeningTag goes by a model's replies, and before the first by its name.
func (h *Habits) OmitsOpeningTag(model string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if untagged, seen := h.untagged[model]; seen {
		return untagged
	}
	return prefilling().MatchString(model)
}

// Observe learns from a whole reply.
func (h *Habits) Observe(model string, t Text) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.untagged == nil {
		h.untagged = map[string]bool{}
	}
	h.untagged[model] = h.untagged[model] || t.Untagged
}
