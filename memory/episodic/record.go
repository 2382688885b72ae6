// Package episodic writes episodic memory without a model: notes on folded turns,
// the index of the names met in them, and the merging of old episodes.
//
// It serves package gate. Programs should not depend on it: it changes freely.
package episodic

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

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
	quoteAnswer    = 400
	quoteRequest   = 3000 // a user's words may hold a rule, so they stay whole where they can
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

type recorder struct {
	index   *Index
	counter *tokens.Counter
	episode memory.Episode
}

// Record returns the notes on some turns, with every new name and no message yet.
func (x *Index) Record(turns []memory.Turn, counter *tokens.Counter) memory.Episode {
	x.fold++
	r := recorder{x, counter, memory.Episode{Provisional: true, Traces: make([]memory.Trace, 0, len(turns))}}
	for _, turn := range turns {
		switch first := turn[0]; {
		case len(first.Message.Calls) > 0:
			r.addCalls(turn)
		case first.Message.Role == llm.Assistant:
			r.addWords(first, "you", "you answered, and that request is finished", quoteAnswer)
		case first.Note:
			r.addWords(first, "note", "", 0)
		default:
			r.addWords(first, "user", "the user wrote", quoteRequest)
		}
	}
	return r.episode
}

func (r *recorder) addWords(item memory.Item, source, lead string, size int) {
	trace := memory.Trace{Handle: item.Pos, Source: source}
	if lead != "" {
		trace.Note, trace.Lasting = lead+`: "`+plain.Opening(item.Message.Text, size)+`"`, true
	}
	r.episode.Traces = append(r.episode.Traces, trace)
	r.index.meet(&r.episode, item.Message.Text, false, weightSaid)
}

func (r *recorder) addCalls(turn memory.Turn) {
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
		r.index.meet(&r.episode, call.Arguments, true, weightCalled)
		r.index.meet(&r.episode, words, false, weightSaid)
		r.index.meet(&r.episode, text, LooksLikeJSON(text), weight)
		words = ""
	}
}

func (r *recorder) outcome(result *llm.Message) string {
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
