package reply

import (
	"encoding/json"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/internal/plain"
)

// A tagPair encloses reasoning that a server left in a reply's text.
type tagPair struct {
	open, close string
	prefilled   bool // some chat templates write open themselves, so that the reply has only close
}

var reasoningTags = []tagPair{
	{"<think>", "</think>", true},
	{"<thinking>", "</thinking>", false},
	{"<Thinking>", "</Thinking>", false},
	{"<Thought>", "</Thought>", false},
	{"<scratchpad>", "</scratchpad>", false},
	{"<thought>", "</thought>", false},
	{"<reasoning>", "</reasoning>", false},
	{"<seed:think>", "</seed:think>", true},
	{"[THINK]", "[/THINK]", true},
	{"◁think▷", "◁/think▷", true},
	{"<|begin_of_thought|>", "<|end_of_thought|>", true},
	{"<|START_THINKING|>", "<|END_THINKING|>", true},
	{"<|channel>thought", "<channel|>", true},
	{"<|channel|>analysis<|message|>", "<|channel|>final<|message|>", true},
}

var (
	// mention matches what follows an opening tag that is the subject of a sentence.
	mention = lazy.Regexp(`^( (is|are|and|or|tags?|blocks?|tokens?|elements?|marks|opens|starts|begins)\b| ?(\.\.\.|…) ?[<\[◁][^\n]{1,20} \p{Ll})`)
)

// A Text is the text of a reply, taken apart.
type Text struct {
	Reasoning string
	Answer    string
	Untagged  bool // the reasoning had no opening tag
}

// Split sets the reasoning at the start of text apart. Tags anywhere else are part
// of the answer. Reasoning that is never closed leaves no answer.
func Split(text string) Text {
	t := Text{Answer: text}
	if _, tagged := opening(text); !tagged {
		t = splitUntagged(text)
	}
	for {
		tags, tagged := opening(t.Answer)
		body := strings.TrimPrefix(plain.TrimStart(t.Answer), tags.open)
		if !tagged || mention().MatchString(body) {
			return t
		}
		reasoning, answer := cutUnquoted(body, tags.close)
		t.Reasoning, t.Answer = strings.TrimSpace(t.Reasoning+"\n"+reasoning), plain.TrimStart(answer)
	}
}

// opening returns the tags that text starts with.
func opening(text string) (tagPair, bool) {
	text = plain.TrimStart(text)
	for _, tags := range reasoningTags {
		if strings.HasPrefix(text, tags.open) {
			return tags, true
		}
	}
	return tagPair{}, false
}

func splitUntagged(text string) Text {
	for _, tags := range reasoningTags {
		if !tags.prefilled {
			continue
		}
		before, after := cutUnquoted(text, tags.close)
		if before != text && endsThought(before) && !strings.Contains(before, tags.open) && !json.Valid([]byte(unfenced(text))) {
			return Text{Reasoning: strings.TrimSpace(before), Answer: plain.TrimStart(after), Untagged: true}
		}
	}
	return Text{Answer: text}
}

// endsThought reports whether a tag after text is outside any sentence or code.
func endsThought(text string) bool {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	words := strings.TrimRight(line, " \t")
	switch {
	case inCode(text), strings.HasSuffix(words, "("):
		return false
	case words == "", words == line:
		return true
	}
	return strings.ContainsAny(words[len(words)-1:], ".!?}]")
}

// cutUnquoted cuts text around the first tag that is not in quotation marks.
func cutUnquoted(text, tag string) (before, after string) {
	for from := 0; ; {
		at := strings.Index(text[from:], tag)
		if at < 0 {
			return text, ""
		}
		at += from
		from = at + len(tag)
		quoted := at > 0 && from < len(text) && text[at-1] == text[from] && strings.ContainsAny(text[from:from+1], "`\"'")
		if !quoted || strings.HasPrefix(text[from:], fence) {
			return text[:at], text[from:]
		}
	}
}

// inCode reports whether text ends inside a fenced block or a code span.
func inCode(text string) bool {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	return inFence(text) || strings.Count(strings.ReplaceAll(line, fence, ""), "`")%2 == 1
}

func inFence(text string) bool { return strings.Count(text, fence)%2 == 1 }
