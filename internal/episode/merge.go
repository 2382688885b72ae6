package episode

import (
	"cmp"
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
		keepNames(&fitted, ranked, min(room.Names, free-used))
		fitted.Message = render(&fitted)
		over := counter.Message(fitted.Message) - room.Total
		if over <= 0 || free <= 0 {
			return &fitted
		}
		free -= max(over, free/8, 1)
	}
}

func guessTokens(text string) int { return 1 + len(text)*2/7 }

// keepNotes drops the notes that have no room, the oldest first, and returns the size of the rest.
func keepNotes(e *memory.Episode, room int) int {
	used := 0
	seen := map[string]bool{}
	for i := len(e.Traces) - 1; i >= 0; i-- {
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

type candidate struct {
	memory.Name
	trace, order int
	score        float64
}

// halfLife is the age, in log entries, at which a name counts for half.
const halfLife = 150

// rank returns e's names, best first. It moves what e.Again says of them into
// their weights, and leaves there the names of earlier episodes.
func rank(e *memory.Episode, later []*memory.Episode) []candidate {
	var ranked []candidate
	at := map[string]int{}
	for i, trace := range e.Traces {
		for _, name := range trace.Names {
			if _, twice := at[name.Text]; !twice {
				at[name.Text] = len(ranked)
				ranked = append(ranked, candidate{Name: name, trace: i, order: len(ranked)})
			}
		}
	}
	var earlier []memory.Name
	for _, name := range e.Again {
		if i, ok := at[name.Text]; ok {
			ranked[i].Weight, ranked[i].Last = ranked[i].Weight+name.Weight, max(ranked[i].Last, name.Last)
		} else if name.Weight > weightShown {
			earlier = append(earlier, name)
		}
	}
	e.Again = earlier

	now := e.To
	for _, next := range later {
		now = next.To
	}
	score := func(name memory.Name) float64 {
		return float64(name.Weight) / (1 + float64(max(0, now-name.Last))/halfLife)
	}
	for i := range ranked {
		ranked[i].score = score(ranked[i].Name)
	}
	for _, next := range later {
		for _, name := range next.Again {
			if i, ok := at[name.Text]; ok {
				ranked[i].score += score(name)
			}
		}
	}
	slices.SortFunc(ranked, func(a, b candidate) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return a.order - b.order
	})
	return ranked
}

// keepNames gives each trace its names among the best, in the order in which they
// were met, and removes the traces that have nothing left to say.
func keepNames(e *memory.Episode, ranked []candidate, room int) {
	for i := range e.Traces {
		e.Traces[i].Names = nil
	}
	kept := make([]*candidate, len(ranked))
	labelled := make([]bool, len(e.Traces))
	for i := range ranked {
		name := &ranked[i]
		room -= guessTokens(name.Text)
		if trace := e.Traces[name.trace]; trace.Note == "" && !labelled[name.trace] {
			room -= guessTokens(trace.Source) + 3
			labelled[name.trace] = true
		}
		if room < 0 {
			break
		}
		kept[name.order] = name
	}
	for _, name := range kept {
		if name != nil {
			e.Traces[name.trace].Names = append(e.Traces[name.trace].Names, name.Name)
		}
	}
	e.Traces = slices.DeleteFunc(e.Traces, func(t memory.Trace) bool { return t.Note == "" && t.Names == nil })
}
