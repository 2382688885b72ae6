package openai

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm/internal/wire"
)

// fileSearchFee is in dollars for one call.
const fileSearchFee = 0.0025

// feeFor returns what a hosted tool's call costs. To open a page that a search found is free.
func feeFor(call gjson.Result) float64 {
	switch action := call.Get("action.type").Str; {
	case call.Get("type").Str == "file_search_call":
		return fileSearchFee
	case action == "", action == "search":
		return wire.SearchFee
	}
	return 0
}

// readTier takes the tier that served the reply. "auto" says only what was asked for.
func readTier(reply *wire.Reply, tier gjson.Result) {
	if tier.Str != "" && tier.Str != "auto" && tier.Str != reply.Bill.Tier {
		reply.Bill.Tier = strings.Clone(tier.Str)
	}
}
