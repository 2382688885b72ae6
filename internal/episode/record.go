// Package episode writes episodic memory without a model: notes on folded turns,
// the index of the names met in them, and the merging of old episodes.
package episode

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/names"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
)

// How many bytes of each thing a note quotes.
const (
	quoteWords     = 110
	quoteArguments = 70
	quoteResult    = 60
	quoteRequest   = 400
)

// What one mention adds to a name's weight. A name that the model has used is far
// likelier to be needed again than one that it was merely shown.
const (
	maxWeight    = 60
	weightCalled = 20
	weightSaid   = 3
	weightShown  = 2
	weightListed = 1 // one of a crowd
	crowd        = 4000
)

// A Recorder collects folded turns into one episode.
type Recorder struct {
	counter *tokens.Counter
	known   map[string]struct{}
	episode memory.Episode
	met     map[string]place
}

// A place locates a name among an episode's traces, or in Again if trace is negative.
type place struct{ trace, name int }

// NewRecorder starts an episode that adds to an index of known names.
func NewRecorder(counter *tokens.Counter, known map[string]struct{}) *Recorder {
	return &Recorder{counter: counter, known: known, met: map[string]place{}, episode: memory.Episode{Provisional: true}}
}

// Add records a turn.
func (r *Recorder) Add(turn memory.Turn) {
	first := turn[0]
	switch m := first.Message; {
	case len(m.Calls) > 0:
		r.addCalls(turn)
	case m.Role == llm.Assistant:
		r.addWords(first, "you", "you answered, and that request is finished")
	case first.Note:
		r.addWords(first, "note", "")
	default:
		r.addWords(first, "user", "the user wrote")
	}
}

// Episode returns what was recorded, with every name and no message yet.
func (r *Recorder) Episode() memory.Episode { return r.episode }

func (r *Recorder) addWords(item memory.Item, source, lead string) {
	trace := memory.Trace{Handle: item.Pos, Source: source}
	if lead != "" {
		trace.Note, trace.Lasting = lead+`: "`+plain.Opening(item.Message.Text, quoteRequest)+`"`, true
	}
	r.episode.Traces = append(r.episode.Traces, trace)
	r.index(item.Message.Text, false, weightSaid)
}

func (r *Recorder) addCalls(turn memory.Turn) {
	words := turn[0].Message.Text
	for _, call := range turn[0].Message.Calls {
		result := turn.Result(call.ID)
		note := call.Name + "(" + plain.Opening(values(call.Arguments, 2*quoteArguments), quoteArguments) + ") " + r.outcome(result.Message)
		if words != "" && !result.Message.IsError {
			note = `"` + plain.Opening(words, quoteWords) + `" ` + note
		}
		r.episode.Traces = append(r.episode.Traces, memory.Trace{Handle: result.Pos, Source: call.Name, Note: note, Lasting: result.Message.IsError})

		weight, text := weightShown, result.Message.Text
		if len(text) > crowd {
			weight = weightListed
		}
		r.index(call.Arguments, true, weightCalled)
		r.index(words, false, weightSaid)
		r.index(text, names.LooksLikeJSON(text), weight)
		words = ""
	}
}

func (r *Recorder) outcome(result *llm.Message) string {
	switch {
	case result.IsError:
		return "failed: " + plain.Opening(result.Text, 2*quoteResult)
	case len(result.Text) <= quoteResult:
		return "→ " + plain.Opening(result.Text, quoteResult)
	}
	return fmt.Sprintf("→ %d tokens", r.counter.Message(result))
}

// values returns about size bytes of the values in a JSON text. Keys and quotes
// would take more room than they are worth, and so would JSON within a string.
func values(text string, size int) string {
	var b strings.Builder
	var walk func(value gjson.Result, depth int)
	walk = func(value gjson.Result, depth int) {
		if value.Type == gjson.String && strings.HasPrefix(value.Str, `{"`) {
			value = gjson.Parse(value.Str)
		}
		if value.Type != gjson.JSON || depth == 0 {
			scalar := value.String()
			b.WriteString(strings.ToValidUTF8(scalar[:min(len(scalar), size)], "") + " ")
			return
		}
		value.ForEach(func(_, inner gjson.Result) bool {
			walk(inner, depth-1)
			return b.Len() < size
		})
	}
	walk(gjson.Parse(text), 4)
	return b.String()
}

// index credits the names in text to the newest trace, each once.
func (r *Recorder) index(text string, escaped bool, weight int) {
	at := len(r.episode.Traces) - 1
	trace := &r.episode.Traces[at]
	for word := range names.In(text, escaped) {
		where, ok := r.met[word]
		if !ok {
			where = place{at, len(trace.Names)}
			list := &trace.Names
			if _, old := r.known[word]; old {
				where, list = place{-1, len(r.episode.Again)}, &r.episode.Again
			}
			word = strings.Clone(word) // or the name would keep a whole result alive
			*list = append(*list, memory.Name{Text: word, Weight: weight, Last: trace.Handle})
			r.met[word] = where
			continue
		}
		list := r.episode.Again
		if where.trace >= 0 {
			list = r.episode.Traces[where.trace].Names
		}
		if name := &list[where.name]; name.Last != trace.Handle {
			name.Weight, name.Last = name.Weight+weight, trace.Handle
		}
	}
}
