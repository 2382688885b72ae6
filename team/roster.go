package team

import (
	"crypto/sha256"
	"fmt"
)

// A signature tells whether a member has the place in its team that it had when a request began.
// It leaves out what may change on a resume: wording, models, context settings and limits.
type signature struct {
	Role   string `json:"role"`
	Shape  string `json:"shape,omitempty"`
	Hash   string `json:"hash"` // of the shape and the instructions; it is compared only where a stored run has no Shape
	OnCall bool   `json:"on_call,omitempty"`
}

// rosterOf returns the signatures of a team that compile has accepted.
func rosterOf(cfg Config) []signature {
	_ = arrange(&cfg)
	roster := make([]signature, 0, len(cfg.Members)+1)
	for _, m := range cfg.everyone() {
		// These texts are part of the stored format.
		shape := fmt.Appendf(nil, "%q %q %q %q %t %t", m.Needs, m.Delegates, m.Items, m.ItemsFrom, m.OnCall, m.Review != nil)
		whole := fmt.Appendf(nil, "%q %s", m.Instructions, shape)
		if len(m.Handoffs) > 0 {
			shape = fmt.Appendf(shape, " %q", m.Handoffs)
		}
		if m.Func != nil || m.When != nil {
			shape = fmt.Appendf(shape, " %t %t", m.Func != nil, m.When != nil)
		}
		if m.Team != nil {
			for _, inner := range m.Team.roster {
				shape = fmt.Appendf(shape, " %q %s", inner.Role, inner.Shape)
				whole = fmt.Appendf(whole, " %q %s", inner.Role, inner.Hash)
			}
		}
		roster = append(roster, signature{Role: m.Role, Shape: shortHash(shape), Hash: shortHash(whole), OnCall: m.OnCall})
	}
	return roster
}

func shortHash(text []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(text)) }

func compareRosters(then, now []signature) error {
	unmatched := make(map[string]signature, len(then))
	for _, s := range then {
		unmatched[s.Role] = s
	}
	for _, s := range now {
		switch old, ok := unmatched[s.Role]; {
		case !ok:
			return fmt.Errorf("%w: %s is new", ErrChanged, s.Role)
		case old.Shape == "" && old.Hash != s.Hash:
			return fmt.Errorf("%w: the instructions, needs, delegates or items of %s differ", ErrChanged, s.Role)
		case old.Shape != "" && old.Shape != s.Shape:
			return fmt.Errorf("%w: the needs, delegates, handoffs, items, review, function or condition of %s differ", ErrChanged, s.Role)
		}
		delete(unmatched, s.Role)
	}
	for _, s := range then {
		if _, gone := unmatched[s.Role]; gone {
			return fmt.Errorf("%w: %s is gone", ErrChanged, s.Role)
		}
	}
	return nil
}
