package wire

import (
	"math"

	"github.com/tidwall/gjson"
)

// SearchFee is what OpenAI and Anthropic charge for one web search, in dollars.
const SearchFee = 0.01

// Charged returns the dollars that OpenRouter says a reply cost, or nil. With the
// user's own key for the provider behind it, that one bills too.
func Charged(usage gjson.Result) *float64 {
	cost := usage.Get("cost")
	dollars := cost.Num
	if usage.Get("is_byok").Bool() {
		dollars += usage.Get("cost_details.upstream_inference_cost").Num
	}
	if cost.Type != gjson.Number || dollars < 0 || math.IsInf(dollars, 0) || math.IsNaN(dollars) {
		return nil
	}
	return &dollars
}
