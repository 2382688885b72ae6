package reply

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/plain"
)

// A Stream passes on the fragments of one reply, without its leading reasoning.
type Stream struct {
	// Untagged says that the reply is expected to start in reasoning with no opening tag.
	Untagged bool

	held     strings.Builder
	searched int // how much of held is known to hold no closing tag
	shown    strings.Builder
}

// Add takes the next fragment, and returns what may be shown now.
func (s *Stream) Add(fragment string) string {
	if s.shown.Len() == 0 {
		s.held.WriteString(fragment)
		fragment = s.release()
	}
	s.shown.WriteString(fragment)
	return fragment
}

// release returns the start of the answer, once it is known where that is.
func (s *Stream) release() string {
	text := s.held.String()
	tags, tagged := opening(text)
	if tagged || s.Untagged {
		closing := cmp.Or(tags.close, reasoningTags[0].close)
		if !strings.Contains(text[s.searched:], closing) {
			s.searched = max(0, len(text)-len(closing))
			return ""
		}
	}
	answer := Split(text).Answer
	start := plain.TrimStart(answer)
	if !utf8.FullRuneInString(start) || slices.ContainsFunc(reasoningTags, func(t tagPair) bool { return strings.HasPrefix(t.open, start) }) {
		return "" // it is blank, or may yet become a tag
	}
	return answer
}

// Rest returns what is still to be shown of the answer as it finally stands. If
// that does not go on from what was shown, it is all of it, and void is set.
func (s *Stream) Rest(answer string) (rest string, void bool) {
	rest, continues := strings.CutPrefix(answer, s.shown.String())
	return rest, !continues
}
