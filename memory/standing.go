package memory

import (
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/llm"
)

// A Fact stays in the prompt verbatim. A later fact with the same key corrects it.
type Fact struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (f Fact) String() string { return "- " + f.Key + ": " + f.Value }

// WithFact returns facts with each of more added, or in the place of the one with its key.
// It does not change facts.
func WithFact(facts []Fact, more ...Fact) []Fact {
	const absent = -1
	places := make(map[string]int, len(more))
	for _, f := range more {
		places[f.Key] = absent
	}
	for i, f := range facts {
		if places[f.Key] == absent {
			places[f.Key] = i
		}
	}
	all := append(make([]Fact, 0, len(facts)+len(more)), facts...)
	for _, f := range more {
		if places[f.Key] == absent {
			places[f.Key] = len(all)
			all = append(all, f)
		}
		all[places[f.Key]] = f
	}
	return all
}

// FactsText returns facts as the prompt shows them.
func FactsText(facts ...Fact) string {
	if len(facts) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(phrase.Facts)
	for _, f := range facts {
		b.WriteString("\n" + f.String())
	}
	return b.String()
}

// Peers is what an agent has been told of its team.
type Peers struct {
	Excerpts string `json:"excerpts,omitempty"` // a line for each result
	LeftOut  int    `json:"left_out,omitempty"` // results for which there was no room

	ResultsRead int `json:"results_read,omitempty"` // how far it has read the team's board
	FactsRead   int `json:"facts_read,omitempty"`
}

// Text returns the excerpts as the prompt shows them.
func (p Peers) Text() string {
	if p.Excerpts == "" && p.LeftOut == 0 {
		return ""
	}
	text := phrase.Results + "\n" + p.Excerpts
	if p.LeftOut > 0 {
		text += fmt.Sprintf("(%d more left out in all, for lack of room)", p.LeftOut)
	}
	return strings.TrimSuffix(text, "\n")
}

// State is all that an agent carries besides its messages.
type State struct {
	Facts  []Fact `json:"facts,omitempty"`
	Peers  Peers  `json:"peers,omitzero"`
	Totals Totals `json:"totals"`

	// Request is the position of the newest user message after the task, and
	// Earlier the totals at that moment.
	Request int    `json:"request,omitempty"`
	Earlier Totals `json:"earlier,omitzero"`
	// Citations are those of the replies since.
	Citations []llm.Citation `json:"citations,omitempty"`

	// In a team: the request that it last took up, and to whom it has passed that, if anyone.
	Origin    Origin    `json:"origin,omitzero"`
	TurnStart TurnStart `json:"turn_start,omitzero"`
	Handoff   *Handoff  `json:"handoff,omitempty"`
}

// StandingMessage returns the facts and the peers' results as one message, or nil.
func (s *State) StandingMessage() *llm.Message {
	text := paragraphs(FactsText(s.Facts...), s.Peers.Text())
	if text == "" {
		return nil
	}
	return &llm.Message{Role: llm.User, Text: text}
}
