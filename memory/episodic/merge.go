package episodic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// Join returns one episode that covers the given ones, with all their names, and
// with their summaries one after the other. It has no message yet.
func Join(episodes ...*memory.Episode) memory.Episode {
	joined := memory.Episode{From: episodes[0].From, Place: episodes[0].Place}
	for _, e := range episodes {
		joined.From, joined.To, joined.Tokens = min(joined.From, e.From), max(joined.To, e.To), joined.Tokens+e.Tokens
		joined.Answered, joined.Unlisted = joined.Answered || e.Answered, joined.Unlisted+e.Unlisted
		if joined.Summary != "" && e.Summary != "" {
			joined.Summary += "\n"
		}
		joined.Summary += e.Summary
		joined.Traces = append(joined.Traces, e.Traces...)
		joined.Again = append(joined.Again, e.Again...)
	}
	slices.SortStableFunc(joined.Traces, func(a, b memory.Trace) int { return cmp.Compare(a.Handle, b.Handle) })
	return joined
}

// Shares of the room that an episode's summary leaves free.
const (
	changesShare    ratio.Ratio = 0.9       // the record of changes comes first
	notesShare      ratio.Ratio = 1.0 / 3   // of what that leaves, for the other notes
	sureNamesShare  ratio.Ratio = 1.0 / 3   // what the notes usually leave at least
	guessedShare    ratio.Ratio = 15.0 / 16 // that names are chosen to fill, since their sizes are guessed
	leastCorrection ratio.Ratio = 1.0 / 32  // of a guess that proved too low
)

// Room is what an episode may take, in tokens.
type Room struct {
	Total int
	Notes int // of that, the most for notes other than those of changes
	Names int // and for the index
}

// Fit returns e with its message, keeping the newest notes and the best names
// that there is room for. Later episodes tell which names are still in use.
func (x *Index) Fit(e memory.Episode, later []*memory.Episode, room Room) *memory.Episode {
	all, byText := candidates(&e, later)
	e.SummaryTokens = x.Counter.Count(e.Summary)
	free := room.Total - e.SummaryTokens - headingTokens
	order := ranked(all, min(room.Names, sureNamesShare.Of(free)))
	traces, unlisted := e.Traces, e.Unlisted
	// Sizes are guessed from lengths, then checked, and the guess is corrected.
	for {
		e.Traces, e.Unlisted = slices.Clone(traces), unlisted
		used := keepNotes(&e, free, room.Notes)
		choose(order, byText, e.Traces, min(room.Names, guessedShare.Of(free-used)))
		e.Message = x.render(&e, all)
		over := x.Counter.Message(e.Message) - room.Total
		if over <= 0 || free <= 0 {
			break
		}
		free -= max(over, leastCorrection.Of(free), 1)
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
func (x *Index) Gist(e *memory.Episode) *llm.Message { return x.render(e, nil) }

// Listed returns about how many tokens e spends on names, and on notes other than those of changes.
func Listed(e *memory.Episode) int {
	size := 0
	for _, trace := range e.Traces {
		if trace.Note != "" && !trace.Change {
			size += guessTokens(trace.Note)
		}
		for _, name := range trace.Names {
			if !strings.Contains(trace.Note, name.Text) {
				size += guessName(name.Text)
			}
		}
	}
	return size
}

func guessTokens(note string) int { return 3 + len(note)*2/7 }

// keepNotes drops the notes that have no room, and returns the size of the rest. Changes
// may take nearly all that is free. The others share a part of what is left, up to
// most: the lasting ones first, and of each kind the newest.
func keepNotes(e *memory.Episode, free, most int) int {
	used := 0
	seen := map[string]bool{}
	keep := func(room int, kind func(*memory.Trace) bool) {
		for i := range slices.Backward(e.Traces) {
			trace := &e.Traces[i]
			if trace.Note == "" || !kind(trace) {
				continue
			}
			size := guessTokens(trace.Note)
			if size <= room && (trace.Change || !seen[trace.Note]) {
				seen[trace.Note] = true
				used, room = used+size, room-size
				continue
			}
			if trace.Change {
				e.Unlisted++
			}
			trace.Note, trace.Lasting, trace.Change = "", false, false
		}
	}
	keep(changesShare.Of(free), func(t *memory.Trace) bool { return t.Change })
	share := notesShare.Of(free - used)
	if e.Summary == "" { // the notes are all that tells what happened
		share *= 2
	}
	limit := used + min(most, share)
	keep(limit-used, func(t *memory.Trace) bool { return t.Lasting && !t.Change })
	keep(limit-used, func(t *memory.Trace) bool { return !t.Lasting && !t.Change })
	return used
}
