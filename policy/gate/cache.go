package gate

import (
	"cmp"

	"github.com/agentteam/agentteam/llm"
)

// A Cache is what a gate has derived from its view, and a new gate would derive alike.
type Cache struct {
	model        llm.Info
	exact, rough *usage
}

// Cache returns what a gate on the same view may take over, once this one is no longer used.
func (g *Gate) Cache() Cache { return Cache{g.Model, g.exact.usage, g.rough.usage} }

// TakeOver goes on from a cache, unless that was made for another model.
func (g *Gate) TakeOver(c Cache) {
	if c.model == g.Model {
		g.exact.usage, g.rough.usage = cmp.Or(g.exact.usage, c.exact), cmp.Or(g.rough.usage, c.rough)
	}
}
