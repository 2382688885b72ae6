package llm

import (
	"regexp"
	"strings"
)

// TableDate is the day on which the limits and prices of [Lookup] were last
// compared with the vendors' lists. Prices move within weeks.
const TableDate = "2027-01-02"

// assumedWindow is small enough for almost any model that can call tools.
const assumedWindow = 8_192

// Lookup returns the limits and price of the named model. It knows a model by
// its dated snapshots too, and behind a prefix such as "openai/". Any other name
// gets no price and a cautious window, marked [Info.Assumed]. The adapters'
// configs override what Lookup says.
func Lookup(name string) Info {
	id := strings.ToLower(strings.TrimSpace(name[strings.LastIndex(name, "/")+1:]))
	if strings.HasPrefix(id, "claude-") {
		id = strings.ReplaceAll(id, ".", "-") // gateways write claude-sonnet-4.5
	}
	row, ok := table[id]
	if !ok {
		row, ok = table[snapshotDate.ReplaceAllString(id, "")]
	}
	if !ok {
		return Info{Name: name, Window: assumedWindow, Assumed: true}
	}
	info := row.limits
	info.Name = name
	info.Price = &Price{
		Input: row.input, Cached: row.cached, CacheWrite: row.cacheWrite, Output: row.output,
		LongAbove: row.long.above, LongInput: row.long.input, LongOutput: row.long.output,
	}
	return info
}

var snapshotDate = regexp.MustCompile(`[-@]20\d\d-?\d\d-?\d\d$`)

type tableRow struct {
	limits                            Info
	input, cached, cacheWrite, output float64
	long                              surcharge
}

// A surcharge multiplies the price of a whole request that is above a size.
type surcharge struct {
	above         int
	input, output float64
}

var (
	flat       = surcharge{}
	gptLong    = surcharge{272_000, 2, 1.5}
	haikuLong  = surcharge{100_000, 5, 5}
	geminiLong = surcharge{200_000, 2, 1.5}
)

// tiktoken names no encoding for gpt-6; it is taken to be that of gpt-5.
const o200k = "o200k_base"

var (
	gpt1M      = Info{Window: 1_050_000, MaxInput: 922_000, MaxOutput: 128_000, Encoding: o200k, Reasons: true}
	gpt400K    = Info{Window: 400_000, MaxInput: 272_000, MaxOutput: 128_000, Encoding: o200k, Reasons: true}
	gpt41      = Info{Window: 1_047_576, MaxOutput: 32_768, Encoding: o200k}
	gpt4o      = Info{Window: 128_000, MaxOutput: 16_384, Encoding: o200k}
	gpt4oFirst = Info{Window: 128_000, MaxOutput: 4_096, Encoding: o200k}
	oSeries    = Info{Window: 200_000, MaxOutput: 100_000, Encoding: o200k, Reasons: true}
	claude5    = Info{Window: 1_000_000, MaxOutput: 128_000, Reasons: true}
	opus4      = Info{Window: 1_000_000, MaxOutput: 128_000}
	sonnet46   = Info{Window: 1_000_000, MaxOutput: 64_000}
	claude45   = Info{Window: 200_000, MaxOutput: 64_000}
	gemini     = Info{Window: 1_048_576, MaxOutput: 65_536, Reasons: true}
	deepSeek   = Info{Window: 1_048_576, MaxOutput: 393_216, Reasons: true}
)

// The prices are those of the standard tier, with the short cache lifetime.
var table = map[string]tableRow{
	"gpt-6.3-astra":     {gpt1M, 8, 0.40, 10, 40, gptLong},
	"gpt-6.2-astra":     {gpt1M, 8, 0.40, 10, 40, gptLong},
	"gpt-6.2-sol":       {gpt1M, 2, 0.10, 2.50, 10, gptLong},
	"gpt-6.1-sol":       {gpt1M, 2, 0.10, 2.50, 10, gptLong},
	"gpt-6.1-terra":     {gpt1M, 1, 0.05, 1.25, 5, gptLong},
	"gpt-6-astra":       {gpt1M, 10, 1, 12.50, 50, gptLong},
	"gpt-6-sol":         {gpt1M, 2, 0.20, 2.50, 10, gptLong},
	"gpt-6-luna":        {gpt1M, 0.10, 0.01, 0.125, 0.50, gptLong},
	"gpt-5.6-sol":       {gpt1M, 4, 0.40, 5, 20, gptLong},
	"gpt-5.6-terra":     {gpt1M, 2, 0.20, 2.50, 12, gptLong},
	"gpt-5.6-luna":      {gpt1M, 0.20, 0.02, 0.25, 1.20, gptLong},
	"gpt-5.5":           {gpt1M, 5, 0.50, 0, 30, gptLong},
	"gpt-5.4":           {gpt1M, 2.50, 0.25, 0, 15, gptLong},
	"gpt-5.4-mini":      {gpt400K, 0.75, 0.075, 0, 4.50, flat},
	"gpt-5.4-nano":      {gpt400K, 0.20, 0.02, 0, 1.25, flat},
	"gpt-5.3-codex":     {gpt400K, 1.75, 0.175, 0, 14, flat},
	"gpt-5.2":           {gpt400K, 1.75, 0.175, 0, 14, flat},
	"gpt-5.1":           {gpt400K, 1.25, 0.125, 0, 10, flat},
	"gpt-5":             {gpt400K, 1.25, 0.125, 0, 10, flat},
	"gpt-5-mini":        {gpt400K, 0.25, 0.025, 0, 2, flat},
	"gpt-5-nano":        {gpt400K, 0.05, 0.005, 0, 0.40, flat},
	"gpt-4.1":           {gpt41, 2, 0.50, 0, 8, flat},
	"gpt-4.1-mini":      {gpt41, 0.40, 0.10, 0, 1.60, flat},
	"gpt-4.1-nano":      {gpt41, 0.10, 0.025, 0, 0.40, flat},
	"gpt-4o":            {gpt4o, 2.50, 1.25, 0, 10, flat},
	"gpt-4o-2024-05-13": {gpt4oFirst, 5, 5, 0, 15, flat},
	"gpt-4o-mini":       {gpt4o, 0.15, 0.075, 0, 0.60, flat},
	"o1":                {oSeries, 15, 7.50, 0, 60, flat},
	"o3":                {oSeries, 2, 0.50, 0, 8, flat},
	"o3-mini":           {oSeries, 1.10, 0.55, 0, 4.40, flat},
	"o4-mini":           {oSeries, 1.10, 0.275, 0, 4.40, flat},

	"claude-fable-5-2":  {claude5, 8, 0.80, 10, 40, flat}, // cache reads: unconfirmed, so the dearest usual rate
	"claude-fable-5-1":  {claude5, 10, 0.25, 12.50, 50, flat},
	"claude-fable-5":    {claude5, 10, 1, 12.50, 50, flat},
	"claude-opus-5-6":   {claude5, 4, 0.20, 5, 20, flat},
	"claude-opus-5-5":   {claude5, 4, 0.20, 5, 20, flat},
	"claude-opus-5":     {claude5, 5, 0.50, 6.25, 25, flat},
	"claude-opus-4-8":   {opus4, 5, 0.50, 6.25, 25, flat},
	"claude-opus-4-7":   {opus4, 5, 0.50, 6.25, 25, flat},
	"claude-opus-4-6":   {opus4, 5, 0.50, 6.25, 25, flat},
	"claude-sonnet-5-6": {claude5, 2, 0.10, 2.50, 10, flat},
	"claude-sonnet-5-5": {claude5, 2, 0.10, 2.50, 10, flat},
	"claude-sonnet-5":   {claude5, 2, 0.20, 2.50, 10, flat},
	"claude-sonnet-4-6": {sonnet46, 3, 0.30, 3.75, 15, flat},
	"claude-sonnet-4-5": {claude45, 3, 0.30, 3.75, 15, flat},
	"claude-haiku-5-5":  {claude5, 0.10, 0.01, 0.125, 0.50, haikuLong},
	"claude-haiku-4-5":  {claude45, 1, 0.10, 1.25, 5, flat},

	"gemini-4-argon":         {gemini, 4, 0.20, 0, 20, flat},
	"gemini-3.8-flash":       {gemini, 1.50, 0.15, 0, 7.50, flat},
	"gemini-3.7-flash":       {gemini, 1.50, 0.15, 0, 7.50, flat},
	"gemini-3.5-flash":       {gemini, 1.50, 0.15, 0, 9, flat},
	"gemini-3.1-pro-preview": {gemini, 2, 0.20, 0, 12, geminiLong},
	"gemini-2.5-pro":         {gemini, 1.25, 0.125, 0, 10, geminiLong},
	"gemini-2.5-flash":       {gemini, 0.30, 0.03, 0, 2.50, flat},

	// Peak prices, so that a dollar limit holds; other hours cost half.
	"deepseek-flash":  {deepSeek, 0.30, 0.006, 0, 1.20, flat},
	"deepseek-v4-pro": {deepSeek, 1.32, 0.044, 0, 3.96, flat},
}
