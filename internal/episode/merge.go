package episode

import (
	"slices"

	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
)

// Join returns one episode that covers the given ones, with all their names, and
// with their summaries one after the other. It has no message yet.
func Join(episodes ...*memory.Episode) memory.Episode {
	joined := memory.Episode{From: episodes[0].From}
	for _, e := range episodes {
		joined.From, joined.To, joined.Tokens = min(joined.From, e.From), max(joined.To, e.To), joined.Tokens+e.Tokens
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
func Fit(e memory.Episode, later []*memory.Episode, room Room, counter *tokens.Counter) *memory.Episode {
	ranked := rank(&e, later)
	// Sizes are guessed from lengths, then checked, and the guess is corrected.
	for free := room.Total - counter.Count(e.Summary) - headingTokens; ; {
		fitted := e
		fitted.Traces = slices.Clone(e.Traces)
		notesRoom := free / 4
		if e.Provisional {
			notesRoom = free * 2 / 3
		}
		used := keepNotes(&fitted, notesRoom)
		implied := keepNames(&fitted, ranked, min(room.Names, free-used))
		fitted.Message = render(&fitted, implied)
		over := counter.Message(fitted.Message) - room.Total
		if over <= 0 || free <= 0 {
			return &fitted
		}
		free -= max(over, free/16, 1)
	}
}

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
		if !wanted || seen[trace.Note] || used+size > room {
			trace.Note, trace.Lasting = "", false
			continue
		}
		seen[trace.Note] = true
		used += size
	}
	return used
}
