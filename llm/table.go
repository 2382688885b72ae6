package llm

import (
	"strings"

	"github.com/agentteam/agentteam/llm/internal/catalog"
)

// TableDate is the day on which the limits and prices of [Lookup] were last
// compared with the vendors' lists. Prices move within weeks.
const TableDate = "2027-01-02"

// assumedWindow is small enough for almost any model that can call tools.
const assumedWindow = 8_192

// Lookup returns the limits and price of the named model. It knows a model by its
// dated snapshots too, by its names at Bedrock, Vertex and OpenRouter, and behind a
// prefix such as "openai/". A new name in a known family gets that family's limits
// and no price. Any other name gets no price and a cautious window, marked
// [Info.Assumed]. The adapters' configs override what Lookup says.
func Lookup(name string) Info {
	model, ok := catalog.Find(name)
	if !ok {
		return Info{Name: name, Window: assumedWindow, Assumed: true}
	}
	info := Info{
		Name: name, Window: model.Window, MaxInput: model.MaxInput, MaxOutput: model.MaxOutput,
		Encoding: encodingOf(model.ID), Reasons: model.Reasons,
	}
	if p := model.Price; p != (catalog.Price{}) {
		info.Price = &Price{
			Input: p.Input, Cached: p.Cached, CacheWrite: p.CacheWrite, Output: p.Output,
			LongAbove: p.LongAbove, LongInput: p.LongInput, LongOutput: p.LongOutput,
			Priority: p.Priority, Ultrafast: p.Ultrafast,
		}
	}
	return info
}

// encodingOf returns tiktoken's encoding for an entry of the catalogue. It names
// none for gpt-6, which is taken to have that of gpt-5.
func encodingOf(id string) string {
	switch {
	case id == "gpt-4", strings.HasPrefix(id, "gpt-4-"), strings.HasPrefix(id, "gpt-3.5"):
		return "cl100k_base"
	case strings.Contains(id, "gpt-"), strings.HasPrefix(id, "o"):
		return "o200k_base"
	}
	return ""
}
