// Package episodic writes episodic memory without a model: notes on folded turns,
// the index of the names met in them, and the merging of old episodes.
//
// It serves package gate. Programs should not depend on it: it changes freely.
package episodic

import (
	"fmt"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// How many bytes of each thing a note quotes.
const (
	quoteWords   = 160
	quoteResult  = 120
	quoteAnswer  = 400
	quoteRequest = 3000 // a user's words may hold a rule, so they stay whole where they can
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

// An Effect is what the calls of a tool do, as far as is known.
type Effect int

// The effects.
const (
	Unknown Effect = iota
	Reads
	Changes
)

// A Piece is a turn that leaves the prompt, or of which some parts do.
type Piece struct {
	Turn memory.Turn
	Rest memory.Turn // what stays of it, item for item; its calls then need no note
	// Answers marks a reply that ended a request, unlike one that was cut off or sent back.
	Answers bool
}

// Span returns the first and the last position in some pieces, which are in order.
func Span(pieces []Piece) (from, to int) {
	for _, item := range pieces[len(pieces)-1].Turn {
		to = max(to, item.Pos)
	}
	return pieces[0].Turn[0].Pos, to
}

type recorder struct {
	*Index
	effect     func(tool string) Effect
	summarised bool
	episode    memory.Episode
}

// Record returns the notes on some pieces, with every new name and no message yet.
// Unless a summary will go with them, the notes quote the model's words.
func (x *Index) Record(pieces []Piece, effect func(tool string) Effect, summarised bool) memory.Episode {
	x.fold++
	r := recorder{x, effect, summarised, memory.Episode{Traces: make([]memory.Trace, 0, len(pieces))}}
	for _, piece := range pieces {
		switch first := piece.Turn[0]; {
		case len(first.Message.Calls) > 0:
			r.addCalls(piece)
		case first.Note || piece.Rest != nil:
			r.addWords(first, "a message", "")
		case first.Message.Role == llm.Assistant && !piece.Answers:
			r.addWords(first, "you", "")
		case piece.Answers:
			r.addWords(first, "you", `you answered, and that request is finished: "`+plain.Opening(first.Message.Text, quoteAnswer)+`"`)
		default:
			r.addWords(first, "the user", `the user wrote: "`+plain.Opening(first.Message.Text, quoteRequest)+`"`)
		}
	}
	return r.episode
}

func (r *recorder) addWords(item memory.Item, source, note string) {
	r.episode.Traces = append(r.episode.Traces, memory.Trace{Handle: item.Pos, Source: source, Note: note, Lasting: note != ""})
	r.meet(&r.episode, item.Message.Text, false, weightSaid)
}

func (r *recorder) addCalls(piece Piece) {
	words := piece.Turn[0].Message.Text
	for i, call := range piece.Turn[0].Message.Calls {
		result := &piece.Turn[1+i]
		trace := memory.Trace{Handle: result.Pos, Source: call.Name}
		weight, text := weightShown, result.Message.Text
		if piece.Rest == nil {
			effect := r.effect(call.Name)
			trace.Note, trace.Change = CallLine(call)+" "+r.outcome(result), effect == Changes
			// A tool that may change things and only says that it has, probably did.
			trace.Lasting = result.Message.IsError || effect == Unknown && !result.Cut && len(text) <= quoteResult
			if words != "" && !r.summarised {
				trace.Note = `"` + plain.Opening(words, quoteWords) + `" ` + trace.Note
			}
		}
		r.episode.Traces = append(r.episode.Traces, trace)

		// What the prompt still shows needs no place in the index.
		if piece.Rest != nil && piece.Rest[1+i].Message == result.Message {
			text = ""
		}
		if piece.Rest != nil && piece.Rest[0].Message.Calls[i] == call {
			call.Arguments = ""
		}
		if len(text) > crowd {
			weight = weightListed
		}
		r.meet(&r.episode, call.Arguments, true, weightCalled)
		r.meet(&r.episode, words, false, weightSaid)
		r.meet(&r.episode, text, looksLikeJSON(text), weight)
		words = ""
	}
}

func (r *recorder) outcome(item *memory.Item) string {
	switch result := item.Message; {
	case result.IsError:
		return "failed: " + plain.Opening(result.Text, quoteResult)
	case item.Cut:
		return "→ a long result"
	case len(result.Text) <= quoteResult:
		return "→ " + plain.Opening(result.Text, quoteResult)
	}
	return fmt.Sprintf("→ %d tokens", r.Counter.Message(item.Message))
}
