package sharedctx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
)

const (
	digestsNotice = "\nThey were too long to show together, so other agents have read all of them and written the digests below."
	recallNotice  = " For exact words, use recall with a query, or with a digest's handle and offset."
)

// MovedAnswer stands for a delegate's answer that has moved into a [Record].
const MovedAnswer = phrase.MovedAnswer

// An Input is another agent's full result, the news that it has none, or a digest of several.
type Input struct {
	Title string `json:"title"`
	Text  string `json:"text"`

	// Offset is where it begins in its reader's record of the originals.
	Offset int `json:"-"`
	// First and Last are the titles of the originals at the ends of a digest.
	First, Last string `json:"-"`
}

// heading returns what comes before the input's text in a prompt.
func (in Input) heading() string { return "\n\n## " + in.Title + "\n" }

// A Room is what an agent has for reading others' results, in tokens.
type Room struct {
	Counter *tokens.Counter
	Tokens  int // for the results together
	Free    int // all that its instructions and its task leave
	Reply   int // the cap on a reply
}

// LeastRoom is the fewest tokens in which a digest, with its title and notice, says anything.
const LeastRoom = 300

// Holds reports whether text fits. It reads no more of it than would.
func (r Room) Holds(text string) bool { return len(r.Counter.Head(text, r.Tokens)) == len(text) }

// InputOf returns an agent's result as another is given it.
func InputOf(title string, o *memory.Outcome) Input {
	switch {
	case o.Status == memory.Done:
		return Input{Title: title, Text: o.Output}
	case o.Status.Answered():
		return Input{Title: title + " (partial: " + o.Error + ")", Text: o.Output}
	}
	return Input{Title: title + " (" + string(o.Status) + ")", Text: "There is no result. " + o.Error}
}

// AnswerOf returns a delegate's result as its sender reads it.
func AnswerOf(role string, o *memory.Outcome) (string, error) {
	switch {
	case o.Status == memory.Done:
		return o.Output, nil
	case o.Status.Answered():
		return "[Partial result: " + o.Error + "]\n" + o.Output, nil
	}
	return "", fmt.Errorf("%s failed: %s", role, o.Error)
}

// Sections joins results under their titles.
func Sections(inputs []Input) string {
	const mark, gap = "## ", "\n\n"
	size := 0
	for _, in := range inputs {
		size += len(gap) + len(mark) + len(in.Title) + len(gap) + len(in.Text)
	}
	var text strings.Builder
	text.Grow(size)
	for i, in := range inputs {
		if i > 0 {
			text.WriteString(gap)
		}
		text.WriteString(mark + in.Title + gap)
		text.WriteString(in.Text)
	}
	return text.String()
}

// A Record is inputs as one note in a prompt.
type Record struct {
	Text   string
	Inputs []Input // with their offsets in Text

	heading, closing string
}

// RecordOf returns the record of other agents' results.
func RecordOf(inputs []Input) Record { return record(phrase.Results, inputs, "") }

func record(heading string, inputs []Input, closing string) Record {
	inputs = slices.Clone(inputs)
	var text strings.Builder
	text.WriteString(heading)
	for i, input := range inputs {
		inputs[i].Offset = text.Len()
		text.WriteString(input.heading() + input.Text)
	}
	return Record{Text: text.String() + closing, Inputs: inputs, heading: heading, closing: closing}
}

// Reread returns the record that has a text, with all below its first line as one input.
func Reread(text string) Record {
	heading, _, _ := strings.Cut(text, "\n")
	all := Input{Title: "the results", Text: text[len(heading):]}
	all.Offset = len(heading) - len(all.heading())
	return Record{Text: text, Inputs: []Input{all}, heading: heading}
}

// Digested returns what stands for the record once it is condensed. If its reader can
// recall it, each digest says where its originals begin in the entry with that handle.
func (r Record) Digested(digests []Input, canRecall bool, handle int) string {
	var b strings.Builder
	b.WriteString(r.heading + digestsNotice)
	if canRecall {
		b.WriteString(recallNotice)
	}
	for _, digest := range digests {
		if canRecall {
			digest.Title += fmt.Sprintf(" (digest; recall handle=%d offset=%d)", handle, digest.Offset)
		}
		b.WriteString(digest.heading() + digest.Text)
	}
	return b.String() + r.closing
}

// InputTokens returns how much of its free room the results that an agent starts with may take.
func InputTokens(free int, hasTools bool) int {
	const forAReader, forAWorker ratio.Ratio = 2.0 / 3, 0.4 // who needs room for its own results
	if hasTools {
		return forAWorker.Of(free)
	}
	return forAReader.Of(free)
}

// AnswerTokens returns how much room the answers of an agent's delegates may take, given
// what a compaction could free, what is unused now, and any cap on its tools' results.
func AnswerTokens(free, unused, resultCap int) int {
	const ofFree, ofUnused ratio.Ratio = 1.0 / 3, 0.5
	room := max(ofFree.Of(free), ofUnused.Of(unused))
	if resultCap > 0 {
		return min(room, max(resultCap, LeastRoom))
	}
	return room
}
