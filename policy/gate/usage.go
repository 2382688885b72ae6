package gate

import (
	"slices"
	"unicode/utf8"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/policy/internal/overlap"
)

// usage follows what the model does with each part of its history, from one
// compaction to the next. It is derived from the view, so it is the same after a resume.
type usage struct {
	compacted int     // the compaction that it started from
	clock     float64 // in steps
	fetches   int     // steps in a row that only fetched
	turns     [][]policy.Part
	parts     []tracked

	// Each map gives the newest part that has something, as an index in parts.
	shown   map[overlap.Hash]int32 // a phrase, in a result or a note
	written map[overlap.Hash]int32 // a phrase, in the model's words or calls
	lines   map[overlap.Hash]int32 // a pair of lines, in a result

	unindexed []int32 // what is not in shown yet: that waits until the model writes enough to be quoting
	latest    []int32 // the results of the newest action

	split []overlap.Line // room for the result that is being read
}

type tracked struct {
	*policy.Part
	text   string
	call   llm.ToolCall // that a result answers
	usedAt float64

	hits               int // by the text that is being read
	distinct, repeated int // bytes of its lines
	repeatedLines      int
}

// describe gives each turn its parts. It reads only the turns that are new to it.
func (r *ruler) describe(v *memory.View, turns []policy.Turn) {
	u := r.usage
	if u == nil {
		u = &usage{compacted: v.Compacted, shown: map[overlap.Hash]int32{}, written: map[overlap.Hash]int32{}, lines: map[overlap.Hash]int32{}}
		r.usage = u
	}
	if u.compacted != v.Compacted {
		// All keep their room, since growing them again would take longer than filling them.
		clear(u.parts)
		clear(u.shown)
		clear(u.written)
		clear(u.lines)
		*u = usage{compacted: v.Compacted, shown: u.shown, written: u.written, lines: u.lines, parts: u.parts[:0], split: u.split}
	}
	for at := len(u.turns); at < len(turns); at++ {
		u.read(turns[at].Turn, r.partsOf(at, turns[at].Turn))
	}
	for _, p := range u.parts {
		p.Idle = u.clock - p.usedAt
	}
	for at := range turns {
		turns[at].Parts = u.turns[at]
	}
}

// partsOf sizes a turn's parts. A reply's tokens are split by length, which saves counting them again.
func (r *ruler) partsOf(at int, turn memory.Turn) []policy.Part {
	first := turn[0]
	m := first.Message
	useOf := func(item memory.Item, i int) memory.Use {
		if i < len(item.Uses) {
			return item.Uses[i]
		}
		return memory.Use{}
	}
	length := len(m.Text)
	for _, call := range m.Calls {
		length += len(call.Name) + len(call.Arguments)
	}
	rest := r.count(m)
	visible := rest
	if m.State != nil {
		visible -= m.State.Tokens
	}

	parts := make([]policy.Part, 1, 1+2*len(m.Calls))
	for i, call := range m.Calls {
		size := visible * (len(call.Name) + len(call.Arguments)) / max(length, 1)
		rest -= size
		result := turn[1+i]
		parts = append(parts,
			policy.Part{ID: policy.PartID{Turn: at, Kind: policy.Call, Call: i}, Tokens: size, Use: useOf(first, 1+i)},
			policy.Part{ID: policy.PartID{Turn: at, Kind: policy.Result, Call: i}, Tokens: r.count(result.Message), Use: useOf(result, 0)})
	}
	parts[0] = policy.Part{ID: policy.PartID{Turn: at}, Tokens: rest, Use: useOf(first, 0)}
	return parts
}

func textOf(turn memory.Turn, id policy.PartID) string {
	switch id.Kind {
	case policy.Call:
		return turn[0].Message.Calls[id.Call].Arguments
	case policy.Result:
		return turn[1+id.Call].Message.Text
	default:
		return turn[0].Message.Text
	}
}

// read takes in the next turn.
func (u *usage) read(turn memory.Turn, parts []policy.Part) {
	if turn.IsAction() {
		u.readAction(turn, parts)
		return
	}
	u.unindexed = append(u.unindexed, u.track(turn, parts))
}

// readAction takes in a reply and its results. One that the compaction kept has had its effect on the others.
func (u *usage) readAction(turn memory.Turn, parts []policy.Part) {
	fresh, reply := turn[0].Pos > u.compacted, turn[0].Message
	if fresh {
		worked := writes(reply)
		for _, i := range u.latest {
			if concludes(reply.Text, u.parts[i].text) {
				u.parts[i].Concluded, worked = true, true
			}
		}
		u.tick(worked)
	}

	u.latest = u.latest[:0]
	for i := u.track(turn, parts); int(i) < len(u.parts); i++ {
		if u.parts[i].ID.Kind == policy.Result {
			u.latest = append(u.latest, i)
		} else {
			u.readWritten(i, fresh)
		}
	}
	// The results come last, since the model wrote all its calls before it saw any of them.
	u.unindexed = append(u.unindexed, u.latest...)
	for call, i := range u.latest {
		u.parts[i].call = reply.Calls[call]
		// The same words beside another picture are no repetition.
		if m := turn[1+call].Message; len(m.Images)+len(m.Files) == 0 {
			u.readLines(i)
		}
	}
}

// track starts to follow a turn's parts, and returns the index of the first.
func (u *usage) track(turn memory.Turn, parts []policy.Part) int32 {
	first := len(u.parts)
	u.turns = append(u.turns, parts)
	for i := range parts {
		u.parts = append(u.parts, tracked{Part: &parts[i], text: textOf(turn, parts[i].ID), usedAt: u.clock - parts[i].Idle})
	}
	return int32(first)
}

// tick ages the history by one step. An agent that has only fetched for a while is
// gathering for work still to come, and what it gathers has had no chance to be used.
func (u *usage) tick(worked bool) {
	const (
		usualFetches  = 3 // in a row, in the course of any work
		gatheringStep = 0.25
	)
	u.fetches++
	if worked {
		u.fetches = 0
	}
	if u.fetches > usualFetches {
		u.clock += gatheringStep
	} else {
		u.clock++
	}
}

// writes reports whether a reply says more than it takes to fetch something and move on.
func writes(reply *llm.Message) bool {
	const remark, fetch = 400, 200 // in characters
	long := func(call llm.ToolCall) bool { return utf8.RuneCountInString(call.Arguments) > fetch }
	return len(reply.Calls) == 0 || utf8.RuneCountInString(reply.Text) > remark || slices.ContainsFunc(reply.Calls, long)
}

// concludes reports whether words say something about a result, as "Now the next file." does not.
func concludes(words, result string) bool {
	const leastBytes, leastShared = 80, 4
	return len(words) >= leastBytes && overlap.SharedWords(words, result) >= leastShared
}

// quotedPhrases is how many phrases make a quotation: about a line's worth.
const quotedPhrases = 6

// readWritten credits the parts from which the model has taken a text of its own.
func (u *usage) readWritten(own int32, fresh bool) {
	phrases := slices.Collect(overlap.Phrases(u.parts[own].text))
	if len(phrases) < quotedPhrases {
		return
	}
	for _, i := range u.unindexed {
		for phrase := range overlap.Phrases(u.parts[i].text) {
			u.shown[phrase] = i
		}
	}
	u.unindexed = u.unindexed[:0]

	var sources []*tracked
	hit := func(i int32) {
		p := &u.parts[i]
		if p.hits == 0 {
			sources = append(sources, p)
		}
		p.hits++
	}
	for _, phrase := range phrases {
		earlier, wrote := u.written[phrase]
		if wrote && earlier == own {
			continue
		}
		u.written[phrase] = own
		source, shown := u.shown[phrase]
		switch {
		case shown:
			hit(source)
		case wrote:
			hit(earlier)
		}
	}
	for _, p := range sources {
		if fresh && p.hits >= quotedPhrases {
			p.usedAt, p.Quoted = u.clock, true
		}
		p.hits = 0
	}
}

// leastRepeatedLines is how many different lines two results must share to be versions of one text.
const leastRepeatedLines = 3

// readLines notes how much of each older result a new one repeats.
func (u *usage) readLines(result int32) {
	newer := &u.parts[result]
	u.split = overlap.AppendLines(u.split[:0], newer.text)
	for _, line := range u.split {
		i, known := u.lines[line.Pair]
		if known && i == result {
			continue
		}
		u.lines[line.Pair] = result
		newer.distinct += len(line.Text)
		if !known {
			continue
		}
		older := &u.parts[i]
		older.repeated = min(older.repeated+len(line.Text), older.distinct)
		older.repeatedLines++
		if older.repeatedLines < leastRepeatedLines && older.repeated < older.distinct {
			continue
		}
		older.Repeated = older.Tokens * older.repeated / older.distinct
		older.Renewed = older.Renewed || older.call.Name == newer.call.Name && older.call.Arguments == newer.call.Arguments
	}
}

// withUses returns a turn's items with what is known of their use, to be logged.
func withUses(turn policy.Turn) memory.Turn {
	items := slices.Clone(turn.Turn)
	for i := range items {
		items[i].Uses = nil
	}
	for _, part := range turn.Parts {
		item := &items[0]
		if part.ID.Kind == policy.Result {
			item = &items[1+part.ID.Call]
		}
		item.Uses = append(item.Uses, part.Use)
	}
	return items
}
