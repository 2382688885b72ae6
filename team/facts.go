package team

import (
	"errors"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/memory"
)

// remembered is a fact of a session, and the turn from which it holds.
type remembered struct {
	memory.Fact
	Turn int `json:"turn"`
}

// remember has a fact hold from the header's turn on, unless it holds already.
func (h *header) remember(fact memory.Fact) {
	if slices.ContainsFunc(h.Remembered, func(old remembered) bool { return old.Fact == fact }) {
		return
	}
	h.Remembered = slices.DeleteFunc(h.Remembered, func(old remembered) bool { return old.Key == fact.Key })
	h.Remembered = append(h.Remembered, remembered{fact, h.Turn})
}

// factsSince returns the session's facts that are new to an agent which last worked on a request.
func (h *header) factsSince(last *memory.Origin) (facts []memory.Fact) {
	for _, r := range h.Remembered {
		if last == nil || r.Turn > last.Turn {
			facts = append(facts, r.Fact)
		}
	}
	return facts
}

func checkFacts(facts ...memory.Fact) error {
	for _, fact := range facts {
		if strings.TrimSpace(fact.Key) == "" || fact.Value == "" {
			return errors.New("a fact needs a key and a value")
		}
	}
	return nil
}
