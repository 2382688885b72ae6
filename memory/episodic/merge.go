package episodic

import (
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
)

// Join returns one episode that covers the given ones, with all their names, and
// with their summaries one after the other. It has no message yet.
func Join(episodes ...*memory.Episode) memory.Episode {
	joined := memory.Episode{From: episodes[0].From}
	for _, e := range episodes {
		joined.From, joined.To, joined.Tokens = min(joined.From, e.From), max(joined.To, e.To), joined.Tokens+e.Tokens
		joined.Answered = joined.Answered || e.Answered
		if joined.Summary != "" && e.Summary != "" {
			joined.Summary += "\n"
		}
		joined.Summary += e.Summary
		joined.Traces = append(joined.Traces, e.Traces...)
		joined.Again = append(joined.Again, e.Again...)
	}
	return joined
}

// Room is what an episode may take, in tokens.
type Room struct {
	Total int
	Names int // of that, the most for the index
}

// Fit returns e with its message, keeping the newest notes and the best names
// that there is room for. Later episodes tell which names are still in use.
func (x *Index) Fit(e memory.Episode, later []*memory.Episode, room Room, counter *tokens.Counter) *memory.Episode {
	all, byText := candidates(&e, later)
	free := room.Total - counter.Count(e.Summary) - headingTokens
	order := ranked(all, min(room.Names, free/3))
	traces := e.Traces
	// Sizes are guessed from lengths, then checked, and the guess is corrected.
	for {
		e.Traces = slices.Clone(traces)
		notesRoom := free / 4
		if e.Provisional {
			notesRoom = free * 2 / 3
		}
		used := keepNotes(&e, notesRoom)
		choose(order, byText, e.Traces, min(room.Names, (free-used)*15/16))
		e.Message = render(&e, all)
		over := counter.Message(e.Message) - room.Total
		if over <= 0 || free <= 0 {
			break
		}
		free -= max(over, free/32, 1)
	}

	kept := make([]memory.Name, 0, len(all))
	for i := range e.Traces {
		from := len(kept)
		for ; len(all) > 0 && all[0].trace == i; all = all[1:] {
			if all[0].kept {
				kept = append(kept, all[0].Name)
			} else {
				delete(x.places, all[0].Text)
			}
		}
		e.Traces[i].Names = slices.Clip(kept[from:])
	}
	e.Traces = slices.DeleteFunc(e.Traces, func(t memory.Trace) bool { return t.Note == "" && len(t.Names) == 0 })
	return &e
}

// Gist returns what an episode says besides its names.
func Gist(e *memory.Episode) *llm.Message { return render(e, nil) }

func guessTokens(text string) int { return 1 + len(text)*2/7 }

// keepNotes drops the notes that have no room, the oldest first, and returns the size of the rest.
func keepNotes(e *memory.Episode, room int) int {
	used := 0
	seen := map[string]bool{}
	for i := range slices.Backward(e.Traces) {
		trace := &e.Traces[i]
		size := guessTokens(trace.Note)
		// Without a summary, the notes are all that tells what happened.
		wanted := trace.Lasting || e.Summary == ""
		if trace.Note == "" || !wanted || seen[trace.Note] || used+size > room {
			trace.Note, trace.Lasting = "", false
			continue
		}
		seen[trace.Note] = true
		used += size
	}
	return used
}
