package gate

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/policy/internal/overlap"
)

// The tokens to which a dropped part is shortened in a turn that stays.
const (
	leastClip       = 50 // a marker and a glimpse
	argumentsTokens = 90 // with room for a path or a query
)

// CanRecall reports whether the model has the recall tool, without which markers do not name it.
func (g *Gate) CanRecall() bool { return !g.NoRecall && !g.Model.NoTools }

// Cut returns the limit for a text that is whole in the entry at pos.
func (g *Gate) Cut(tokens, pos int) cut.Limit {
	if !g.CanRecall() {
		pos = 0
	}
	return cut.Limit{Tokens: tokens, Counter: g.Counter, Handle: pos}
}

// Marker says what is missing of the entry at pos, and how to get it back.
func (g *Gate) Marker(what string, pos int) string {
	if !g.CanRecall() {
		return "[… " + what + " …]"
	}
	return fmt.Sprintf("[… %s; recall handle=%d …]", what, pos)
}

// withoutDropped returns the i-th message of a turn that stays, less the parts that p drops.
func (d *Draft) withoutDropped(p policy.Plan, turn policy.Turn, at, i int) *llm.Message {
	item := turn.Turn[i]
	if i > 0 {
		if p.FateOf(policy.PartID{Turn: at, Kind: policy.Result, Call: i - 1}) == policy.Drop {
			return d.stub(item)
		}
		return nil
	}
	limits := make([]int, 1+len(item.Message.Calls))
	for _, part := range turn.Parts {
		place, limit := 0, leastClip
		switch {
		case part.ID.Kind == policy.Call:
			place, limit = 1+part.ID.Call, argumentsTokens
		case turn.Dialogue:
			limit = answerTokens
		}
		// One that was shortened before is near its limit, and is left alone.
		if part.ID.Kind != policy.Result && p.FateOf(part.ID) == policy.Drop && part.Tokens > limit*3/2 {
			limits[place] = limit
		}
	}
	if slices.Max(limits) == 0 {
		return nil
	}
	m := d.shortened(item, limits, cut.Start)
	if limits[0] > 0 && m.State != nil && m.State.Tokens > 0 {
		m.State = nil // reasoning cannot be shortened
	}
	if limits[0] > 0 && len(m.Calls) > 0 && p.StandIn >= policy.Summary {
		m.Text = "" // the summary speaks for them, and a model imitates markers in its own words
	}
	if d.count(m) >= d.count(item.Message) {
		return nil
	}
	return m
}

// shortened returns a copy of a message with its words, and then each call's arguments,
// within limits. Zero is no limit. Arguments stay valid JSON.
func (d *Draft) shortened(item memory.Item, limits []int, shape func(string, cut.Limit) string) *llm.Message {
	// The cuts are made in the logged text, so that their figures and offsets are true of it.
	words, calls := d.original(item)
	m := item.Message.Clone()
	m.Calls = slices.Clone(m.Calls)
	if limits[0] > 0 {
		m.Text = shape(words, d.Cut(limits[0], item.Pos))
	}
	base := len(words)
	for i, call := range calls {
		base += len("\n" + call.Name + " ")
		if limit := d.Cut(limits[1+i], item.Pos); limit.Tokens > 0 {
			limit.Base = base
			m.Calls[i].Arguments = cut.Arguments(call.Arguments, limit)
		}
		base += len(call.Arguments)
	}
	return m
}

// original returns an item's words and calls as they were logged, if they can be read.
func (d *Draft) original(item memory.Item) (words string, calls []llm.ToolCall) {
	if item.Cut {
		if logged := d.Logged(item.Pos); logged != nil {
			return logged.Words(), logged.Message.Calls
		}
	}
	return item.Message.Text, item.Message.Calls
}

// stub shrinks a result to its size and its handle. A failure keeps its start.
func (d *Draft) stub(item memory.Item) *llm.Message {
	m := item.Message
	if d.count(m) <= leastClip+10 {
		return nil
	}
	stub := m.Clone()
	stub.Text, stub.Images, stub.Files = d.Marker(fmt.Sprintf("%d tokens left out", d.count(m)), item.Pos), nil, nil
	if m.IsError {
		stub.Text = cut.Start(m.Text, d.Cut(leastClip, item.Pos))
	}
	return stub
}

// ownLines returns a result without the lines that one later result shows, or nil if that
// saves nothing. It names that one, or the model could not tell which of several to read.
func (d *Draft) ownLines(item memory.Item, lines []overlap.Line, later map[overlap.Hash]*llm.ToolCall) *llm.Message {
	source := showsMost(lines, later)
	if source == nil {
		return nil
	}
	text, leftOut := overlap.Without(lines, func(pair overlap.Hash) bool { return later[pair] == source })
	if leftOut == 0 {
		return nil
	}
	m := item.Message.Clone()
	result := "the later result of " + episodic.CallLine(*source)
	m.Text = d.Marker(result+" shows all of this again", item.Pos)
	if text != "" {
		m.Text = d.Marker(result+" shows most of this again, so only the rest is here", item.Pos) + "\n" + text
	}
	if d.count(m) >= d.count(item.Message) {
		return nil
	}
	return m
}

// showsMost returns the later call whose result has the most of some lines, or nil.
func showsMost(lines []overlap.Line, later map[overlap.Hash]*llm.ToolCall) *llm.ToolCall {
	var best *llm.ToolCall
	bytes := map[*llm.ToolCall]int{}
	for _, line := range lines {
		call := later[line.Pair]
		if call == nil {
			continue
		}
		bytes[call] += len(line.Text)
		if bytes[call] > bytes[best] {
			best = call
		}
	}
	return best
}

func (d *Draft) withoutImages(item memory.Item) *llm.Message {
	m := item.Message
	if len(m.Images) == 0 {
		return m
	}
	bare := m.Clone()
	bare.Images = nil
	bare.Text += "\n" + d.Marker(fmt.Sprintf("%d images left out", len(m.Images)), item.Pos)
	return bare
}

// clipped returns an item's message in about so many tokens.
func (d *Draft) clipped(item memory.Item, tokens int) *llm.Message {
	if d.count(item.Message) <= tokens {
		return item.Message
	}
	// Reasoning cannot be shortened, and an image or a file is all or nothing: they go first.
	bare := d.withoutImages(item).Clone()
	if len(bare.Files) > 0 {
		bare.Text += "\n" + d.Marker(fmt.Sprintf("%d files left out", len(bare.Files)), item.Pos)
		bare.Files = nil
	}
	if bare.State != nil && bare.State.Tokens > 0 {
		bare.State = nil
	}
	if d.count(bare) <= tokens {
		return bare
	}
	pictures := bare.Text[len(item.Message.Text):]
	words, calls := d.original(item)
	sizes := []int{d.Counter.Count(d.Counter.Head(words, tokens))}
	frame := &llm.Message{Role: bare.Role, Text: pictures, CallID: bare.CallID, Calls: slices.Clone(calls)}
	for i, call := range calls {
		sizes = append(sizes, d.Counter.Count(call.Arguments))
		frame.Calls[i].Arguments = ""
	}
	limits := cut.Shares(sizes, max(0, tokens-d.count(frame)))
	for i := range limits {
		limits[i] = max(limits[i], leastClip)
	}
	item.Message = bare
	if !item.Cut {
		bare.Text = words
	}
	m := d.shortened(item, limits, cut.StartEnd)
	m.Text += pictures
	return m
}
