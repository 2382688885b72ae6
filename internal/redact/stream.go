package redact

import "slices"

// A Stream hides known secrets in a text that comes in fragments, which may split
// them. It holds back only what may be the start of one. The zero value is ready.
type Stream struct{ held string }

// Write returns what can be shown now that a fragment has come.
func (s *Stream) Write(r *Redactor, fragment string) string {
	if r == nil || r.known == nil {
		return fragment
	}
	r.known.catchUp()
	text := s.held + fragment
	safe := r.known.undecided(text)
	var edits []edit
	r.known.find(text, func(start, end int) { edits = append(edits, edit{start, end, Placeholder}) })
	sortEdits(edits)
	for _, e := range slices.Backward(edits) {
		if e.end > safe {
			safe = min(safe, e.start)
		}
	}
	s.held = text[safe:]
	return apply(text[:safe], slices.DeleteFunc(edits, func(e edit) bool { return e.start >= safe }))
}

// Flush returns the rest, once the text is at its end.
func (s *Stream) Flush(r *Redactor) string {
	rest := s.held
	s.held = ""
	return r.String(rest)
}

// undecided returns the first place in s at which a secret may start that s does not go past.
func (k *Known) undecided(s string) int {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for i := range s {
		rest := s[i:]
		lengths := k.lengths[rest[:min(len(rest), shortestKnown)]]
		if len(lengths) > 0 && slices.Max(lengths) >= len(rest) {
			return i
		}
	}
	return len(s)
}
