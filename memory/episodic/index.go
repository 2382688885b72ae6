package episodic

import (
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
)

// An Index writes the episodes of one prompt. It knows which names the prompt
// already shows, so that each has one place in it.
type Index struct {
	Counter  *tokens.Counter
	NoRecall bool // the model has no recall tool

	places map[string]place
	fold   int32 // counts the episodes recorded
}

// A place locates a name in the episode being recorded, if it is of that fold:
// among a trace's names, or in Again if trace is negative.
type place struct{ fold, trace, name int32 }

// NewIndex returns the index of a prompt with these pinned messages and episodes.
func NewIndex(pinned []*llm.Message, episodes []*memory.Episode) *Index {
	x := &Index{places: map[string]place{}}
	for _, m := range pinned {
		if m != nil {
			for name := range Names(m.Text, false) {
				x.places[name] = place{}
			}
		}
	}
	for _, e := range episodes {
		for _, trace := range e.Traces {
			for _, name := range trace.Names {
				x.places[name.Text] = place{}
			}
		}
	}
	return x
}

// meet credits the names in text to the newest trace of e, each once.
func (x *Index) meet(e *memory.Episode, text string, escaped bool, weight int) {
	at := len(e.Traces) - 1
	trace := &e.Traces[at]
	names := Names
	if weight <= weightShown {
		names = addresses
	}
	for word := range names(text, escaped) {
		where, known := x.places[word]
		if where.fold == x.fold {
			list := e.Again
			if where.trace >= 0 {
				list = e.Traces[where.trace].Names
			}
			if name := &list[where.name]; name.Last != trace.Handle {
				name.Weight, name.Last = name.Weight+weight, trace.Handle
			}
			continue
		}
		list := &trace.Names
		if where = (place{x.fold, int32(at), int32(len(*list))}); known {
			list, where = &e.Again, place{x.fold, -1, int32(len(e.Again))}
		}
		word = strings.Clone(word) // or the name would keep a whole result alive
		*list = append(*list, memory.Name{Text: word, Weight: weight, Last: trace.Handle})
		x.places[word] = where
	}
}
