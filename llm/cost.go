package llm

import "cmp"

// tierRates are what a service tier usually costs, as a multiple of the standard price.
var tierRates = map[string]float64{"flex": 0.5, "priority": 2, "fast": 2, "ultrafast": 6}

// IsDearTier reports whether a service tier costs more than the standard one.
func IsDearTier(tier string) bool { return tierRates[tier] > 1 }

// AtTier returns the price on a service tier. An unknown price stays unknown.
func (p *Price) AtTier(tier string) *Price {
	rate, differs := tierRates[tier]
	if p == nil || !differs {
		return p
	}
	switch tier {
	case "priority", "fast": // two names for one tier
		rate = cmp.Or(p.Priority, rate)
	case "ultrafast":
		rate = cmp.Or(p.Ultrafast, rate)
	}
	scaled := *p
	scaled.Input *= rate
	scaled.Cached *= rate
	scaled.CacheWrite *= rate
	scaled.Output *= rate
	return &scaled
}

// A Bill is what decides a reply's cost, besides its tokens.
type Bill struct {
	Tier    string   // the service tier that served it, if that is not the standard one
	Fees    float64  // dollars for the use of hosted tools
	Charged *float64 // dollars in all, if the provider said
}

// Cost returns the dollars for a call with usage u: what the provider charged, or
// else what follows from price. It reports false if both are unknown.
func (b Bill) Cost(price *Price, u Usage) (dollars float64, known bool) {
	switch {
	case b.Charged != nil:
		return *b.Charged, true
	case price == nil:
		return b.Fees, false
	}
	return price.AtTier(b.Tier).Cost(u) + b.Fees, true
}
