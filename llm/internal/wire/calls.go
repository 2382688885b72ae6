package wire

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/llm"
)

// idLength suits the strictest provider, Mistral.
const idLength = 9

// OpenAI's limits on a call.
const (
	maxIDLength   = 40
	maxNameLength = 64
)

// renameRepeatedIDs mends the history of a server that numbers calls afresh in each turn.
func (p *Prompt) renameRepeatedIDs() {
	uses := map[string]int{}
	current := func(id string) string { return id + "-use" + strconv.Itoa(uses[id]) }
	p.Messages = slices.Clone(p.Messages)
	for i, m := range p.Messages {
		if m.Role == llm.Tool && uses[m.CallID] > 1 {
			p.Messages[i] = m.Clone()
			p.Messages[i].CallID = current(m.CallID)
		}
		for j, call := range m.Calls {
			uses[call.ID]++
			if uses[call.ID] == 1 {
				continue
			}
			if p.Messages[i] == m {
				p.Messages[i] = m.Clone()
				p.Messages[i].Calls = slices.Clone(m.Calls)
			}
			p.Messages[i].Calls[j].ID = current(call.ID)
		}
	}
}

// CallID returns id if the rules allow it, and otherwise one derived from it
// that every provider accepts.
func (p *Prompt) CallID(id string) string {
	switch {
	case id == "",
		p.Rules.Has(ShortIDs) && (len(id) > maxIDLength || strings.ContainsFunc(id, isNotWord)),
		p.Rules.Has(NineCharIDs) && (len(id) != idLength || strings.ContainsFunc(id, isNotAlphanumeric)):
		sum := sha256.Sum256([]byte(id))
		return base32.StdEncoding.EncodeToString(sum[:])[:idLength]
	}
	return id
}

// Call returns a past call as providers take it back. They check names even
// there, and a model may have made one up.
func (p *Prompt) Call(call llm.ToolCall) llm.ToolCall {
	name := strings.Map(func(r rune) rune {
		if isNotWord(r) {
			return '_'
		}
		return r
	}, call.Name)
	arguments := call.Arguments
	if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !json.Valid([]byte(arguments)) {
		arguments = "{}"
	}
	return llm.ToolCall{ID: p.CallID(call.ID), Name: name[:min(len(name), maxNameLength)], Arguments: arguments}
}

func isNotAlphanumeric(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
}

func isNotWord(r rune) bool { return r != '_' && r != '-' && isNotAlphanumeric(r) }
