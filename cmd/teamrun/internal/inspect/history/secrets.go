package history

import (
	"regexp"
	"strings"

	"github.com/agentteam/agentteam/memory"
)

// word matches what an episode or a model repeats of a text: a name, an id or a value.
var word = regexp.MustCompile(`\w[\w./@-]{2,}\w`)

// secrets hides, wherever they recur in a log, the words that redaction hid once.
// An episode lists a password without the label that gave it away, and a cut may
// leave half of a key.
type secrets struct {
	run   *Run
	words map[string]bool
}

func (s *secrets) learn(e *memory.Entry) {
	s.learnFrom(e.Full)
	if e.Message != nil {
		s.learnFrom(e.Message.Text)
		for _, call := range e.Message.Calls {
			s.learnFrom(call.Arguments)
		}
	}
}

func (s *secrets) learnFrom(text string) {
	redacted := s.run.Redact(text)
	if redacted == text {
		return
	}
	words := func(text string) []string {
		return word.FindAllString(strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(text), -1)
	}
	shown := map[string]bool{}
	for _, w := range words(redacted) {
		shown[w] = true
	}
	for _, w := range words(text) {
		if !shown[w] {
			s.words[w] = true
		}
	}
}

func (s *secrets) redact(text string) string {
	if text = s.run.Redact(text); len(s.words) == 0 {
		return text
	}
	var b strings.Builder
	done := 0
	for _, at := range word.FindAllStringIndex(text, -1) {
		if w := text[at[0]:at[1]]; s.words[w] || isBesideCut(text, at[0], at[1]) && s.hasPart(w) {
			b.WriteString(text[done:at[0]] + "[redacted]")
			done = at[1]
		}
	}
	return b.String() + text[done:]
}

// isBesideCut looks for the ellipsis with which every cut is marked.
func isBesideCut(text string, start, end int) bool {
	const reach = len(`\n[…-`)
	return strings.Contains(text[max(0, start-reach):min(end+reach, len(text))], "…")
}

func (s *secrets) hasPart(part string) bool {
	for w := range s.words {
		if strings.HasPrefix(w, part) || strings.HasSuffix(w, part) {
			return true
		}
	}
	return false
}
